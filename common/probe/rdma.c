/* probe rdma: writes and reads over each port, with the node's other ports or with a peer. */
#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "load/nccl_tests.h"
#include "load/perftest.h"
#include "policy/search.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/public_json.h"

#define USUAL_BYTES (4 * MIB)
#define FIRST_TCP_PORT 18515
#define PROOF_FOR_PORTS 3
/* What is left of a PCIe link's raw rate after its encoding and headers. */
#define PCIE_EFFICIENCY 0.85
#define PEER_WAIT_MS 30000
#define PEER_POLL_MS 500

struct port_list {
	LIST_OF(const struct port *);
};

/* Both operations between two ports. */
struct exchange {
	struct measurement worst;
	double share;    /* the lower figure, of what was to be expected */
	double expected; /* Gb/s */
};

static bool is_testable(const struct probe_run *run, const struct port *port)
{
	return fact_is(port->state, PORT_ACTIVE) && !port->out_of_scope &&
	       !fact_true(port->manages_switches) && port_is_watched(&run->setup->config, port) &&
	       /* Slingshot has no verbs, and EFA no reliable connections. */
	       text_has_word("InfiniBand Ethernet", " ", port->link_layer);
}

static int prepare(const struct probe_run *run, struct error *err)
{
	char path[PATH_MAX];
	bool any = false;

	LIST_EACH (port, &run->look.survey.facts.ports)
		any |= is_testable(run, port);
	if (!any)
		return error_set(err, "no InfiniBand or RoCE port is active");
	for (size_t i = 0; i < OPERATIONS; i++)
		if (tool_find(&run->setup->source, operation_programs[i], PERFTEST_SOURCE, path,
			      err) < 0)
			return -1;
	return 0;
}

static int64_t message_bytes(const struct probe_run *run)
{
	return run->options.bytes ? run->options.bytes : USUAL_BYTES;
}

static double floor_share(const struct probe_run *run)
{
	return message_bytes(run) < RDMA_JUDGED_BYTES
		       ? 0
		       : (double)run->setup->config.probe.rdma_floor_percent / 100;
}

/* The link's rate, unless the card and its slot cannot feed it by design. */
static double expected_gbps(const struct probe_run *run, const struct port *port)
{
	double gbps = (double)port->rate_mbps.value / 1000;

	LIST_EACH (link, &run->look.survey.facts.links) {
		const struct fact lanes = fact_min(link->device_width, link->port_width);
		const struct fact speed = fact_min(link->device_speed_mts, link->port_speed_mts);
		const double most = PCIE_EFFICIENCY * (double)(lanes.value * speed.value) / 1000;

		if (pci_set_has(&link->serves, port->pci) && most > 0 && most < gbps)
			gbps = most;
	}
	return gbps;
}

static void take_measurement(struct probe_run *run, struct exchange *exchange, json_t *row,
			     enum operation operation, const struct measurement *measured)
{
	const double share = exchange->expected > 0 ? measured->figure / exchange->expected : 1;
	const char *name = operation == OPERATION_WRITE ? "write" : "read";
	char key[32];

	if (operation == 0 || measured->end > exchange->worst.end ||
	    (measured->end == exchange->worst.end && share < exchange->share)) {
		exchange->worst = *measured;
		exchange->share = share;
	}
	TEXT_FORMAT(key, "%s_gbit_s", name);
	if (measured->end == LOAD_OK) {
		json_object_set_new(row, key, figure_to_json(measured->figure));
		fprintf(run->text, "  %s %6.1f Gb/s", name, measured->figure);
	} else {
		json_object_set_new(row, "error", json_string(measured->why));
		fprintf(run->text, "  %s gave no figure", name);
	}
	if (operation + 1 == OPERATIONS)
		fprintf(run->text, "  of %.0f\n", exchange->expected);
}

static json_t *open_row(struct probe_run *run, const struct port *from, const char *to,
			double expected)
{
	json_t *row = must_allocate(json_pack("{ss ss so}", "from", port_device(from).name, "to",
					      to, "expected_gbit_s", figure_to_json(expected)));

	codec_append(run->figures, "transfers", row);
	progress_say("rdma: %s with %s", port_device(from).name, to);
	fprintf(run->text, "%-10s with %-10s", port_device(from).name, to);
	return row;
}

static struct exchange exchange_within_node(struct probe_run *run, const struct port *from,
					    const struct port *to)
{
	const double ends[] = { expected_gbps(run, from), expected_gbps(run, to) };
	struct exchange exchange = { .expected = ends[ends[1] < ends[0]] };
	json_t *row = open_row(run, from, port_device(to).name, exchange.expected);

	for (enum operation operation = 0; operation < OPERATIONS; operation++) {
		const struct measurement measured = transfer_within_node(
			&run->setup->source, from, to, operation, message_bytes(run));

		take_measurement(run, &exchange, row, operation, &measured);
	}
	return exchange;
}

static bool has_failed(const struct probe_run *run, const struct exchange *exchange)
{
	return exchange->worst.end == LOAD_ERROR ||
	       (exchange->worst.end == LOAD_OK && exchange->share < floor_share(run));
}

static struct note describe(const struct exchange *exchange)
{
	struct note words;

	if (exchange->worst.end == LOAD_OK)
		TEXT_FORMAT(words.text, "reaches %.0f of %.0f Gb/s", exchange->worst.figure,
			    exchange->expected);
	else
		TEXT_FORMAT(words.text, "%s", exchange->worst.why);
	return words;
}

static void judge_exchange(struct probe_run *run, const struct port *port,
			   const struct exchange *exchange, const char *circumstance)
{
	const struct device device = port_device(port);
	enum status status = exchange->worst.end == LOAD_NOT_RUN ? STATUS_UNKNOWN : STATUS_OK;

	probe_find(run, has_failed(run, exchange) ? STATUS_FAIL : status, &device, "%s %s",
		   describe(exchange).text, circumstance);
}

/* A port that reaches no other may be on a network of its own. With itself, it still shows what the
 * card and its slot can do. */
static void test_alone(struct probe_run *run, const struct port *port,
		       const struct exchange *paired)
{
	struct exchange exchange = exchange_within_node(run, port, port);
	const struct device device = port_device(port);

	if (has_failed(run, &exchange) && probe_may_go_on(run))
		exchange = exchange_within_node(run, port, port);
	if (has_failed(run, &exchange) || exchange.worst.end == LOAD_NOT_RUN)
		judge_exchange(run, port, &exchange, "with itself");
	else if (paired)
		probe_find(run, STATUS_UNKNOWN, &device,
			   "%s with this node's other ports, but is well with itself; test its "
			   "cable with --peer",
			   describe(paired).text);
	else
		probe_find(run, STATUS_WARN, &device, "%s with itself; only --peer tests its cable",
			   describe(&exchange).text);
}

static void test_group(struct probe_run *run, const struct port_list *ports)
{
	struct search search = { ports->count, PROOF_FOR_PORTS, .floor = floor_share(run) };
	struct exchange *latest = must_allocate(calloc(ports->count, sizeof(*latest)));
	char circumstance[64];

	for (size_t planned; (planned = search_plan_round(&search));) {
		for (size_t i = 0; i < planned && probe_may_go_on(run); i++) {
			struct pair_test *pair_test = &search_round(&search, planned)[i];
			const size_t *ends = pair_test->members;
			struct exchange exchange = exchange_within_node(run, ports->items[ends[0]],
									ports->items[ends[1]]);

			measurement_to_pair_test(&exchange.worst, pair_test);
			pair_test->figure = exchange.share;
			latest[ends[0]] = latest[ends[1]] = exchange;
		}
	}
	for (size_t member = 0; member < ports->count && probe_may_go_on(run); member++) {
		const struct port *port = ports->items[member];
		const struct device device = port_device(port);

		TEXT_FORMAT(circumstance, "with each of %zu good ports",
			    search_good_partners(&search, member));
		if (search_verdict(&search, member) == MEMBER_GOOD)
			probe_find(run, STATUS_OK, &device, "is well");
		else if (search_verdict(&search, member) == MEMBER_BAD &&
			 search_best(&search, member)->end == PAIR_TEST_MEASURED)
			probe_find(run, STATUS_FAIL, &device, "%s %s",
				   describe(&latest[member]).text, circumstance);
		else
			test_alone(run, port, ports->count > 1 ? &latest[member] : NULL);
	}
	free(latest);
	search_free(&search);
}

static void test_within_node(struct probe_run *run)
{
	static const char *const layers[] = { "InfiniBand", "Ethernet" };

	for (size_t i = 0; i < ARRAY_SIZE(layers); i++) {
		struct port_list ports = { 0 };

		LIST_EACH (port, &run->look.survey.facts.ports)
			if (is_testable(run, port) && strcmp(port->link_layer, layers[i]) == 0)
				*LIST_APPEND(&ports) = port;
		if (ports.count)
			test_group(run, &ports);
		LIST_FREE(&ports);
	}
}

/* Ports that are down count too, so that like meets like whatever their state. */
static struct transfer_side side_for_peer(const struct probe_run *run, const struct port *port,
					  enum operation operation)
{
	const int place = (int)(port - run->look.survey.facts.ports.items);

	return (struct transfer_side){ port, operation, message_bytes(run),
				       FIRST_TCP_PORT + OPERATIONS * place + (int)operation,
				       run->options.peer };
}

static struct measurement call_peer(struct probe_run *run, const struct port *port,
				    enum operation operation, struct deadline patience)
{
	for (;;) {
		struct transfer_side side = side_for_peer(run, port, operation);
		struct tool_run tool;

		transfer_prepare(&side, &tool);
		tools_run_together(&tool, 1, &run->setup->source,
				   run->setup->config.probe.deadline_s);

		const struct measurement measured = transfer_finish(&side, &tool);

		if (!strstr(measured.why, "Couldn't connect") || !deadline_left(patience) ||
		    !probe_may_go_on(run))
			return measured;
		deadline_sleep_until(deadline_in(PEER_POLL_MS));
	}
}

static void test_with_peer(struct probe_run *run)
{
	const struct deadline patience = deadline_within(
		deadline_in(run->setup->config.probe.deadline_s * 1000), PEER_WAIT_MS);
	struct note circumstance;

	TEXT_FORMAT(circumstance.text, "with %s; either end or the path may be at fault",
		    run->options.peer);
	LIST_EACH (port, &run->look.survey.facts.ports) {
		if (!is_testable(run, port) || !probe_may_go_on(run))
			continue;

		struct exchange exchange = { .expected = expected_gbps(run, port) };
		json_t *row = open_row(run, port, run->options.peer, exchange.expected);

		for (enum operation operation = 0; operation < OPERATIONS; operation++) {
			const struct measurement measured =
				call_peer(run, port, operation, patience);

			take_measurement(run, &exchange, row, operation, &measured);
		}
		judge_exchange(run, port, &exchange,
			       has_failed(run, &exchange) ? circumstance.text : "with the peer");
	}
}

/* Every server waits at once, and the peer calls on them in turn. Only it sees every figure. */
static void serve(struct probe_run *run)
{
	const struct facts *facts = &run->look.survey.facts;
	struct transfer_side *sides =
		must_allocate(calloc(facts->ports.count * OPERATIONS, sizeof(*sides)));
	struct tool_run *tools =
		must_allocate(calloc(facts->ports.count * OPERATIONS, sizeof(*tools)));
	size_t count = 0;
	size_t served = 0;

	LIST_EACH (port, &facts->ports) {
		for (enum operation operation = 0; operation < OPERATIONS && is_testable(run, port);
		     operation++) {
			sides[count] = side_for_peer(run, port, operation);
			transfer_prepare(&sides[count], &tools[count]);
			count++;
		}
	}
	progress_say("rdma: waiting for a peer's 'gpu-nhc probe rdma --peer'");
	tools_run_together(tools, count, &run->setup->source, run->setup->config.probe.deadline_s);
	for (size_t i = 0; i < count; i++) {
		served += tool_succeeded(&tools[i]);
		transfer_finish(&sides[i], &tools[i]);
	}
	probe_find(run, served == count ? STATUS_WARN : STATUS_UNKNOWN, NULL,
		   "served %zu of %zu transfers; the verdict is the peer's", served, count);
	run->result.complete = false;
	free(sides);
	free(tools);
}

static void load_node(struct probe_run *run)
{
	run->result.blames = !run->options.peer;
	run->result.complete = message_bytes(run) >= RDMA_JUDGED_BYTES;
	if (run->options.serve)
		serve(run);
	else if (run->options.peer)
		test_with_peer(run);
	else
		test_within_node(run);
}

const struct probe rdma_probe = { "rdma", PROBE_PREFIX "rdma", "Spv", prepare, load_node };
