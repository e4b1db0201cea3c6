/* InfiniBand and RoCE ports. An uncabled port looks just like a failed one, so a port must be
 * listed in the config, or have been seen up, before it can fail. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"

static bool has_port_named(const struct facts *facts, const char *name)
{
	LIST_EACH (port, &facts->ports)
		if (strcmp(port_device(port).name, name) == 0)
			return true;
	return false;
}

void check_ib_ports(const struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;
	char missing[MESSAGE_SIZE / 2] = "";
	char name[DEVICE_NAME_SIZE];

	if (!evidence->whole_node ||
	    !judge_has(judge, evidence->facts->host.rdma_listed, "the list of RDMA devices"))
		return;
	for (const char *at = evidence->config->ib_ports; *at; at += *at == ' ') {
		TEXT_FORMAT(name, "%.*s", (int)strcspn(at, " "), at);
		at += strlen(name);
		if (!has_port_named(evidence->facts, name))
			TEXT_APPEND(missing, "%s ", name);
	}
	if (missing[0])
		judge_fail(judge, "%smissing, but listed in ib.ports", missing);
	else if (evidence->facts->ports.count)
		judge_pass(judge);
	else
		judge_pass_if_open(judge);
}

void check_ib_state(const struct judge *judge, const struct port *port)
{
	const char *listed = judge->evidence->config->ib_ports;
	const bool expected = listed[0] ? text_has_word(listed, " ", judge->device.name)
					: inventory_find(&judge->evidence->earlier->inventory,
							 &judge->device) != NULL;
	char fault[MESSAGE_SIZE] = "gone from the node";

	if (!port->missing && !judge_has(judge, port->state, "the port's state"))
		return;
	if (fact_is(port->state, PORT_INIT) || fact_is(port->state, PORT_ARMED))
		TEXT_FORMAT(fault, "waits for a subnet manager");
	else if (!port->missing)
		TEXT_FORMAT(fault, "down%s%s", port->physical_state[0] ? ", " : "",
			    port->physical_state);

	if (fact_is(port->state, PORT_ACTIVE) || (listed[0] && !expected))
		judge_pass(judge);
	else if (expected)
		judge_fail(judge, "%s", fault);
	else
		judge_warn(judge, "%s, and has not been seen up", fault);
}

void check_ib_rate(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->evidence->config;
	const struct known_device *known =
		inventory_find(&judge->evidence->earlier->inventory, &judge->device);
	const bool watched =
		!config->ib_ports[0] || text_has_word(config->ib_ports, " ", judge->device.name);
	const struct fact expected = fact_or(config_port_rate(config, judge->device.name),
					     known ? known->rate_mbps : fact_absent());

	/* A port that is down reports its driver's default. */
	if (watched && (!fact_is(port->state, PORT_ACTIVE) ||
			!judge_has(judge, port->rate_mbps, "the port's rate")))
		return;
	if (watched && fact_measured(expected) && port->rate_mbps.value < expected.value)
		judge_fail(judge, "slow at %g Gb/s, expected %g",
			   (double)port->rate_mbps.value / 1000, (double)expected.value / 1000);
	else
		judge_pass(judge);
}
