/* probe rdma: writes and reads over each port, with the node's other ports or with a peer. */
#include <string.h>

#include "base/size.h"
#include "check/load_rdma.h"
#include "policy/search.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/rdma_report.h"

#define USUAL_BYTES (4 * MIB)
#define PEER_WAIT_MS 30000
#define PEER_POLL_MS 500

struct port_list {
	LIST_OF(const struct port *);
};

struct rdma {
	struct probe_run *run;
	struct source source;
	struct evidence evidence;
	int64_t bytes;
	struct deadline patience; /* with a peer that does not listen yet */
};

/* Of one link layer, or of all if that is NULL. The caller frees the list. */
static struct port_list testable_ports(const struct probe_run *run, const char *layer)
{
	struct port_list ports = { 0 };

	LIST_EACH (port, &run->look.survey.facts.ports)
		if (rdma_port_is_testable(&run->setup->config, port) &&
		    (!layer || strcmp(port->link_layer, layer) == 0))
			*LIST_APPEND(&ports) = port;
	return ports;
}

static int prepare(const struct probe_run *run, struct error *err)
{
	LIST_EACH (port, &run->look.survey.facts.ports)
		if (rdma_port_is_testable(&run->setup->config, port))
			return perftest_engine.find(&(struct load_request){ &run->setup->source },
						    err);
	return error_set(err, "no InfiniBand or RoCE port is active");
}

static struct measurement transfer(const struct rdma *rdma, const struct load_request *request)
{
	for (;;) {
		struct load_result result = { .measured.end = LOAD_NOT_RUN };

		perftest_engine.measure(request, &result);
		load_result_free(&result);
		if (!result.peer_is_absent || !deadline_left(rdma->patience) ||
		    !probe_may_go_on(rdma->run))
			return result.measured;
		deadline_sleep_until(deadline_in(PEER_POLL_MS));
	}
}

/* `to` is NULL for the peer. */
static struct rdma_exchange exchange_between(const struct rdma *rdma, const struct port *from,
					     const struct port *to)
{
	struct probe_run *run = rdma->run;
	const struct port *const ports[] = { from, to };
	const double rates[] = { rdma_expected_gbps(rdma->evidence.facts, from),
				 rdma_expected_gbps(rdma->evidence.facts, to ? to : from) };
	const struct device partner = port_device(to ? to : from);
	const char *partner_name = to ? partner.name : run->options.peer;
	struct rdma_exchange exchange = { rdma->bytes, rates[rates[1] < rates[0]] };
	struct load_request request = { &rdma->source, .bytes = rdma->bytes,
					.rdma = { ports, to ? 2 : 1, .peer = run->options.peer } };

	progress_say("rdma: %s with %s", port_device(from).name, partner_name);
	for (; request.rdma.operation < RDMA_OPERATIONS; request.rdma.operation++)
		exchange.measured[request.rdma.operation] = transfer(rdma, &request);
	report_rdma_exchange(port_device(from).name, partner_name, &exchange, run->figures,
			     run->text);
	return exchange;
}

/* A port that reaches no other may be on a network of its own. With itself, it still shows what the
 * card and its slot can do. */
static struct rdma_exchange test_alone(const struct rdma *rdma, const struct port *port)
{
	const struct rdma_exchange first = exchange_between(rdma, port, port);

	if (rdma_has_failed(rdma->evidence.config, &first) && probe_may_go_on(rdma->run))
		return exchange_between(rdma, port, port);
	return first;
}

/* Keeps each port's latest exchange. */
static void test_pairs(const struct rdma *rdma, const struct port_list *ports,
		       struct search *search, struct rdma_exchange *latest)
{
	for (size_t planned; (planned = search_plan_round(search));) {
		for (size_t i = 0; i < planned && probe_may_go_on(rdma->run); i++) {
			struct pair_test *pair_test = &search_round(search, planned)[i];
			const size_t *ends = pair_test->members;
			const struct rdma_exchange exchange = exchange_between(
				rdma, ports->items[ends[0]], ports->items[ends[1]]);
			const struct measurement worst = rdma_worst_share(&exchange);

			measurement_to_pair_test(&worst, pair_test);
			latest[ends[0]] = latest[ends[1]] = exchange;
		}
	}
}

static void test_link_layer(const struct rdma *rdma, const char *layer)
{
	struct port_list ports = testable_ports(rdma->run, layer);
	struct search search = { ports.count, PROOF_FOR_PORTS,
				 .floor = rdma_floor(rdma->evidence.config, 1, rdma->bytes) };
	struct rdma_exchange *latest = must_allocate(calloc(ports.count + 1, sizeof(*latest)));

	if (ports.count)
		test_pairs(rdma, &ports, &search, latest);
	for (size_t member = 0; member < ports.count && probe_may_go_on(rdma->run); member++) {
		const enum member_verdict verdict = search_verdict(&search, member);
		struct port_tests tests = { ports.items[member], verdict == MEMBER_GOOD,
					    .paired = ports.count > 1 ? &latest[member] : NULL };

		if (verdict == MEMBER_BAD &&
		    search_best(&search, member)->end == PAIR_TEST_MEASURED)
			tests.slow_with = search_good_partners(&search, member);
		else if (verdict != MEMBER_GOOD)
			tests.alone = test_alone(rdma, tests.port);
		rdma_judge_port(&rdma->evidence, &tests, &rdma->run->findings);
	}
	free(latest);
	search_free(&search);
	LIST_FREE(&ports);
}

static void test_with_peer(const struct rdma *rdma)
{
	struct probe_run *run = rdma->run;
	struct port_list ports = testable_ports(run, NULL);

	for (size_t i = 0; i < ports.count && probe_may_go_on(run); i++) {
		const struct rdma_exchange exchange = exchange_between(rdma, ports.items[i], NULL);

		rdma_judge_with_peer(&rdma->evidence, ports.items[i], run->options.peer, &exchange,
				     &run->findings);
	}
	LIST_FREE(&ports);
}

static void serve(const struct rdma *rdma)
{
	struct port_list ports = testable_ports(rdma->run, NULL);
	const struct load_request request = { &rdma->source, .bytes = rdma->bytes,
					      .rdma = { ports.items, ports.count } };
	struct load_result result = { .measured.end = LOAD_NOT_RUN };

	progress_say("rdma: waiting for a peer's 'gpu-nhc probe rdma --peer'");
	perftest_server_engine.measure(&request, &result);
	rdma_judge_serving(&rdma->evidence, result.served, ports.count * RDMA_OPERATIONS,
			   &rdma->run->findings);
	load_result_free(&result);
	LIST_FREE(&ports);
}

static void load_node(struct probe_run *run)
{
	struct survey *survey = &run->look.survey;
	const struct rdma rdma = { run, survey_source(survey, run->setup, &run->look.state),
				   survey_evidence(survey, run->setup, &run->look.state),
				   run->options.bytes ? run->options.bytes : USUAL_BYTES,
				   deadline_within(
					   deadline_in(run->setup->config.probe.deadline_s * 1000),
					   PEER_WAIT_MS) };

	run->result.blames = !run->options.peer;
	run->result.complete = rdma.bytes >= RDMA_JUDGED_BYTES && !run->options.serve;
	if (run->options.serve) {
		serve(&rdma);
	} else if (run->options.peer) {
		test_with_peer(&rdma);
	} else {
		test_link_layer(&rdma, "InfiniBand");
		test_link_layer(&rdma, "Ethernet");
	}
}

const struct probe rdma_probe = { "rdma",  RDMA_CHECK, "Spv",
				  prepare, load_node,  .outlasts_stuck_load = true };
