/* The fabric's ports. An uncabled port looks just like a failed one, so a port must be
 * listed in the config, or have been seen up, before it can fail. */
#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "check/judge.h"

#define MOST_CABLES_NAMED 20

bool port_is_watched(const struct config *config, const struct port *port)
{
	return !config->ib_ports[0] || text_has_word(config->ib_ports, " ", port_device(port).name);
}

static bool has_port_named(const struct facts *facts, const char *name)
{
	LIST_EACH (port, &facts->ports)
		if (strcmp(port_device(port).name, name) == 0)
			return true;
	LIST_EACH (port, &facts->ignored_ports)
		if (strcmp(port_device(port).name, name) == 0)
			return true;
	return false;
}

/* An earlier release may have opened a fault on one. */
void check_ib_ignored(const struct judge *judge)
{
	struct judge part = *judge;

	LIST_EACH (port, &judge->evidence->facts->ignored_ports) {
		part.device = port_device(port);
		judge_pass_if_open(&part);
	}
}

void check_ib_ports(const struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;
	char missing[MESSAGE_SIZE / 2] = "";
	struct words listed = { 0 };

	if (!evidence->whole_node ||
	    !judge_has(judge, evidence->facts->host.rdma_listed, "the list of RDMA devices"))
		return;
	words_split(&listed, evidence->config->ib_ports, " ");
	LIST_EACH (name, &listed)
		if (!has_port_named(evidence->facts, *name))
			TEXT_APPEND(missing, "%s ", *name);
	words_free(&listed);
	if (missing[0])
		judge_fail(judge, "%smissing, but listed in ib.ports", missing);
	else if (evidence->facts->ports.count)
		judge_pass(judge);
	else
		judge_pass_if_open(judge);
}

static bool is_nearest(const struct evidence *evidence, const struct gpu *gpu,
		       const struct port *port)
{
	const struct device device = gpu_device(gpu);
	const struct known_device *known = inventory_find(&evidence->earlier->inventory, &device);

	if (port->missing)
		return known && pci_set_has(&known->nics, port->pci);
	return gpu_is_nearest_to(gpu, port->nic);
}

static void name_nearest_gpus(const struct evidence *evidence, const struct port *port,
			      struct finding *finding)
{
	const char *lead_in = ", nearest NIC of";

	LIST_EACH (gpu, &evidence->facts->gpus) {
		if (is_nearest(evidence, gpu, port)) {
			TEXT_APPEND(finding->message, "%s %s", lead_in, gpu_device(gpu).name);
			pci_set_add(&finding->affects, gpu->pci);
			lead_in = "";
		}
	}
}

void check_ib_state(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->evidence->config;
	const bool expected = config->ib_ports[0] ||
			      inventory_find(&judge->evidence->earlier->inventory, &judge->device);
	const bool unmanaged = fact_is(port->state, PORT_INIT) || fact_is(port->state, PORT_ARMED);
	char fault[MESSAGE_SIZE] = "gone from the node";

	if (!port_is_watched(config, port) || fact_is(port->state, PORT_ACTIVE)) {
		judge_pass(judge);
		return;
	}
	if (!port->missing && !judge_has(judge, port->state, "the port's state"))
		return;
	if (unmanaged)
		TEXT_FORMAT(fault, "waits for a subnet manager");
	else if (!port->missing)
		TEXT_FORMAT(fault, "down%s%s", port->physical_state[0] ? ", " : "",
			    port->physical_state);

	const struct hop *hop = facts_find_hop(judge->evidence->facts, port->pci);
	struct finding *finding =
		expected ? judge_fail(judge, "%s", fault)
			 : judge_warn(judge, "%s, and has not been seen up", fault);

	finding->excused = unmanaged;
	/* A port that is merely down has lost its cable or its switch port, not its bus. */
	finding->on_bus = port->missing || (hop && fact_is(hop->answers, false));
	name_nearest_gpus(judge->evidence, port, finding);
}

static bool are_like_ports(const struct facts *facts, const struct port *a, const struct port *b)
{
	const struct adapter *first = facts_find_adapter(facts, a->pci);
	const struct adapter *second = facts_find_adapter(facts, b->pci);

	if (first && second ? strcmp(first->ids, second->ids) != 0 : !a->model[0])
		return false;
	return strcmp(a->model, b->model) == 0 && strcmp(a->link_layer, b->link_layer) == 0;
}

/* Only a warning: a site may well cable one such card to a slower network. */
static void judge_rate_by_peers(const struct judge *judge, const struct port *port)
{
	const struct evidence *evidence = judge->evidence;
	struct fact rate = fact_absent();
	size_t like = 0;
	size_t faster = 0;

	LIST_EACH (peer, &evidence->facts->ports) {
		if (!fact_is(peer->state, PORT_ACTIVE) || !fact_measured(peer->rate_mbps) ||
		    !port_is_watched(evidence->config, peer) ||
		    !are_like_ports(evidence->facts, port, peer))
			continue;
		like++;
		if (peer->rate_mbps.value > port->rate_mbps.value) {
			faster++;
			rate = fact_or(fact_min(rate, peer->rate_mbps), peer->rate_mbps);
		}
	}
	if (is_great_majority(faster, like))
		judge_warn(judge, "slow at %g Gb/s, where %zu similar ports run at %g",
			   (double)port->rate_mbps.value / 1000, faster, (double)rate.value / 1000);
	else
		judge_pass(judge);
}

void check_ib_rate(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->evidence->config;
	const struct known_device *known =
		inventory_find(&judge->evidence->earlier->inventory, &judge->device);
	const struct fact configured =
		config_for_name(&config->ib_port_rates, judge->device.name, config->ib_rate_mbps);
	const struct fact expected = fact_or(configured, known ? known->rate_mbps : fact_absent());

	if (!port_is_watched(config, port)) {
		judge_pass(judge);
		return;
	}
	/* A port that is down reports its driver's default. */
	if (!fact_is(port->state, PORT_ACTIVE))
		return;
	if (port->rate_mbps.state == FACT_ABSENT)
		judge_pass_if_open(judge);
	if (!judge_has(judge, port->rate_mbps, "the port's rate"))
		return;
	if (fact_measured(expected) && port->rate_mbps.value < expected.value)
		judge_fail(judge, "slow at %g Gb/s, expected %g",
			   (double)port->rate_mbps.value / 1000, (double)expected.value / 1000);
	else if (fact_measured(configured))
		judge_pass(judge);
	else
		judge_rate_by_peers(judge, port);
}

/* HPE's limits. The driver keeps the times, so this is a state that ends by itself. */
void check_ib_restarts(const struct judge *judge, const struct port *port)
{
	enum { HOUR_LIMIT = 5, TEN_HOUR_LIMIT = 10 };
	const long long in_hour = port->restarts_in_hour.value;
	const long long in_ten_hours = port->restarts_in_ten_hours.value;

	if (!fact_measured(port->restarts_in_hour))
		return;
	if (!port_is_watched(judge->evidence->config, port) ||
	    (!in_hour && in_ten_hours < TEN_HOUR_LIMIT))
		judge_pass(judge);
	else if (in_hour >= HOUR_LIMIT)
		judge_fail(judge, "link restarts: %lld within 60 min", in_hour)->event = false;
	else if (in_ten_hours >= TEN_HOUR_LIMIT)
		judge_fail(judge, "link restarts: %lld within 600 min", in_ten_hours)->event =
			false;
	else
		judge_warn(judge, "link restarts: %lld lately", in_hour)->event = false;
}

/* The commonest kind of cable, and of those the fastest. */
static const struct cable *find_usual_cable(const struct facts *facts)
{
	const struct cable *usual = NULL;
	struct tallies kinds = { 0 };
	int64_t most = 0;

	LIST_EACH (cable, &facts->cables)
		tallies_add(&kinds, cable->kind, fact_of(1));
	LIST_EACH (cable, &facts->cables) {
		const int64_t count = tallies_get(&kinds, cable->kind).value;

		if (!usual || count > most ||
		    (count == most && cable->rate_mbps > usual->rate_mbps)) {
			usual = cable;
			most = count;
		}
	}
	return usual;
}

/* Never a failure: the cables are other nodes' too, and fabrics mix rates by design. */
void check_ib_fabric(const struct judge *judge)
{
	const struct facts *facts = judge->evidence->facts;
	const struct cable *usual = find_usual_cable(facts);
	size_t slow = 0;

	LIST_EACH (cable, &facts->cables)
		if (usual && cable->rate_mbps < usual->rate_mbps && slow++ < MOST_CABLES_NAMED)
			judge_warn(judge, "%s runs at %s, where most run at %s", cable->ends,
				   cable->kind, usual->kind);
	if (slow > MOST_CABLES_NAMED)
		judge_warn(judge, "%zu more cables are slow", slow - MOST_CABLES_NAMED);
	if (usual && !slow)
		judge_pass(judge);
}
