/* Ethernet. As with RDMA ports, an interface must be listed or have been seen up before it can
 * fail. */
#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "check/judge.h"

static const struct known_device *find_known(const struct judge *judge)
{
	return inventory_find(&judge->evidence->earlier->inventory, &judge->device);
}

/* A baseline lists no IPoIB interface in eth.ports, and must not switch their check off. */
bool interface_is_watched(const struct config *config, const struct interface *interface)
{
	return !config->eth_ports[0] || interface->is_ipoib ||
	       text_has_word(config->eth_ports, " ", interface->name);
}

static bool is_present(const struct facts *facts, const struct device *wanted, bool by_name)
{
	LIST_EACH (interface, &facts->interfaces) {
		const struct device device = interface_device(interface);

		if (by_name ? strcmp(device.name, wanted->name) == 0
			    : device_same_place(&device, wanted))
			return true;
	}
	return false;
}

static void judge_missing(struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;
	const char *listed = evidence->config->eth_ports;
	struct words names = { 0 };

	words_split(&names, listed, " ");
	LIST_EACH (name, &names) {
		judge->device = (struct device){ .kind = DEVICE_INTERFACE };
		TEXT_FORMAT(judge->device.name, "%s", *name);
		if (!is_present(evidence->facts, &judge->device, true))
			judge_fail(judge, "missing, but listed in eth.ports");
	}
	words_free(&names);
	LIST_EACH (known, &evidence->earlier->inventory) {
		judge->device = known->device;
		if (!listed[0] && known->device.kind == DEVICE_INTERFACE &&
		    !is_present(evidence->facts, &known->device, false))
			judge_fail(judge, "gone from the node")->on_bus = true;
	}
}

/* Otherwise ib.state has said it all. */
static bool has_active_port(const struct facts *facts, const struct interface *interface)
{
	LIST_EACH (port, &facts->ports)
		if (pci_same(port->pci, interface->pci) && port->number == interface->number)
			return fact_is(port->state, PORT_ACTIVE);
	return false;
}

static void judge_carrier(const struct judge *judge, const struct interface *interface)
{
	const bool disabled = fact_is(interface->enabled, false);
	const bool expected = (judge->evidence->config->eth_ports[0] && !interface->is_ipoib) ||
			      find_known(judge);

	if (interface->is_ipoib && !has_active_port(judge->evidence->facts, interface))
		return;
	if (!disabled && !judge_has(judge, interface->carrier, "the carrier"))
		return;
	if (fact_true(interface->carrier) || (disabled && !expected))
		judge_pass(judge);
	else if (disabled)
		judge_fail(judge, "down, switched off")->action = ACTION_CONFIGURE;
	else if (expected)
		judge_fail(judge, "down, no carrier");
	else
		judge_warn(judge, "down, no carrier, and has not been seen up");
}

static void judge_speed(const struct judge *judge, const struct interface *interface)
{
	const struct config *config = judge->evidence->config;
	const struct known_device *known = find_known(judge);
	const struct fact configured =
		config_for_name(&config->eth_port_speeds, interface->name, config->eth_speed_mbps);
	const struct fact expected = fact_or(configured, known ? known->rate_mbps : fact_absent());
	const struct fact speed = interface->speed_mbps;

	/* A bond's speed is the sum of its members', which are judged themselves. */
	if (interface->is_bond || fact_is(interface->carrier, false))
		return;
	if (fact_true(interface->half_duplex))
		(fact_measured(expected) ? judge_fail : judge_warn)(judge, "runs at half duplex");
	else if (fact_measured(speed) && fact_measured(expected) && speed.value < expected.value)
		judge_fail(judge, "slow at %g Gb/s, expected %g", (double)speed.value / 1000,
			   (double)expected.value / 1000);
	else if (judge_has(judge, speed, "the speed"))
		judge_pass(judge);
}

/* The MTU is a setting, which an admin may have lowered on purpose. */
static void judge_mtu(const struct judge *judge, const struct interface *interface)
{
	const struct config *config = judge->evidence->config;
	const struct known_device *known = find_known(judge);
	const struct fact wanted =
		config_for_name(&config->eth_port_mtus, interface->name, config->eth_mtu);
	const long long mtu = interface->mtu.value;

	if (!fact_true(interface->carrier) || !judge_has(judge, interface->mtu, "the MTU"))
		return;
	if (fact_measured(wanted) && mtu != wanted.value)
		judge_fail(judge, "MTU is %lld, expected %lld", mtu, (long long)wanted.value);
	else if (!fact_measured(wanted) && known && mtu < known->mtu.value)
		judge_warn(judge, "MTU is %lld, and has been %lld", mtu,
			   (long long)known->mtu.value);
	else
		judge_pass(judge);
}

static void judge_bond(const struct judge *judge, const struct interface *interface)
{
	const struct known_device *known = find_known(judge);
	const struct fact expected = fact_max(
		known ? known->amount : fact_absent(),
		judge->evidence->config->eth_ports[0] ? interface->members : fact_absent());
	const long long up = interface->members_up.value;
	const char *down = interface->members_down;

	if (fact_is(interface->enabled, false) ||
	    !judge_has(judge, interface->members_up, "the bond's members"))
		return;
	if (up < expected.value)
		judge_fail(judge, "has %lld of %lld members up%s%s", up, (long long)expected.value,
			   down[0] ? ", without" : "", down);
	else if (down[0])
		judge_warn(judge, "has members that have not been seen up:%s", down);
	else
		judge_pass(judge);
}

static void judge_optics(const struct judge *judge, const struct interface *interface)
{
	const struct fact level = interface->optics;
	const bool unused_lane = fact_is(level, OPTICS_DARK_LANE) && fact_true(interface->carrier);
	struct finding *finding = NULL;

	if (!judge_has(judge, level, "the optical module"))
		return;
	if (level.value == OPTICS_FINE || unused_lane) {
		judge_pass(judge);
		return;
	}
	finding = (level.value == OPTICS_ALARM ? judge_fail : judge_warn)(
		judge, "optics: %s", interface->optics_trouble);
	TEXT_COPY(finding->device.serial, interface->optics_serial);
}

static void judge_each(const struct judge *common,
		       void (*judge_one)(const struct judge *judge,
					 const struct interface *interface))
{
	const struct evidence *evidence = common->evidence;
	struct judge judge = *common;

	LIST_EACH (interface, &evidence->facts->interfaces) {
		judge.device = interface_device(interface);
		if (interface_is_watched(evidence->config, interface))
			judge_one(&judge, interface);
	}
	if (!fact_true(evidence->facts->host.interfaces_listed))
		return;
	if (judge_one == judge_carrier)
		judge_missing(&judge);
	/* Whatever took an interface's readings away has eth.carrier to answer to. */
	judge_pass_vanished(&judge);
}

void check_eth_carrier(const struct judge *judge)
{
	judge_has(judge, judge->evidence->facts->host.interfaces_listed, "the network interfaces");
	judge_each(judge, judge_carrier);
}

void check_eth_speed(const struct judge *judge)
{
	judge_each(judge, judge_speed);
}

void check_eth_mtu(const struct judge *judge)
{
	judge_each(judge, judge_mtu);
}

void check_eth_bond(const struct judge *judge)
{
	judge_each(judge, judge_bond);
}

void check_eth_optics(const struct judge *judge)
{
	judge_each(judge, judge_optics);
}
