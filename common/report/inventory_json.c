#include "report/inventory_json.h"

#include <string.h>

#include "base/text.h"
#include "report/public_json.h"

/* These tables are the public JSON: keys may be added, but never changed or taken away. */
static const struct field host_fields[] = {
	FIELD(struct host, uptime_s, "uptime_s", FIELD_FACT),
	FIELD(struct host, taint, "taint", FIELD_FACT),
	FIELD(struct host, cpus, "cpus", FIELD_FACT),
	FIELD(struct host, sockets, "sockets", FIELD_FACT),
	FIELD(struct host, numa_nodes, "numa_nodes", FIELD_FACT),
	FIELD(struct host, memory_kib, "memory_kib", FIELD_FACT),
	{ 0 },
};

static const struct field port_fields[] = {
	FIELD(struct port, nic, "name", FIELD_TEXT),
	FIELD(struct port, number, "port", FIELD_INTEGER),
	FIELD(struct port, pci, "pci", FIELD_PCI),
	FIELD(struct port, guid, "guid", FIELD_TEXT),
	FIELD(struct port, model, "model", FIELD_TEXT),
	FIELD(struct port, firmware, "firmware", FIELD_TEXT),
	FIELD(struct port, serial, "serial", FIELD_TEXT),
	FIELD(struct port, slot, "slot", FIELD_TEXT),
	FIELD(struct port, link_layer, "link_layer", FIELD_TEXT),
	FIELD(struct port, mtu, "mtu", FIELD_FACT),
	FIELD(struct port, counters, "counters", FIELD_TALLIES),
	{ 0 },
};

static const struct field interface_fields[] = {
	FIELD(struct interface, name, "name", FIELD_TEXT),
	FIELD(struct interface, pci, "pci", FIELD_PCI),
	FIELD(struct interface, mac, "mac", FIELD_TEXT),
	FIELD(struct interface, bond, "master", FIELD_TEXT),
	FIELD(struct interface, speed_mbps, "speed_mbps", FIELD_FACT),
	FIELD(struct interface, mtu, "mtu", FIELD_FACT),
	FIELD(struct interface, driver, "driver", FIELD_TEXT),
	FIELD(struct interface, driver_version, "driver_version", FIELD_TEXT),
	FIELD(struct interface, firmware, "firmware", FIELD_TEXT),
	FIELD(struct interface, optics_serial, "module_serial", FIELD_TEXT),
	FIELD(struct interface, switch_name, "switch", FIELD_TEXT),
	FIELD(struct interface, switch_port, "switch_port", FIELD_TEXT),
	FIELD(struct interface, counters, "counters", FIELD_TALLIES),
	{ 0 },
};

static json_t *port_to_json(const struct port *port)
{
	static const char *const states[] = { [PORT_DOWN] = "down",
					      [PORT_INIT] = "init",
					      [PORT_ARMED] = "armed",
					      [PORT_ACTIVE] = "active" };
	json_t *object = public_object(port_fields, port);

	if (port->state.value >= PORT_DOWN && port->state.value <= PORT_ACTIVE)
		json_object_set_new(object, "state", json_string(states[port->state.value]));
	if (fact_is(port->state, PORT_ACTIVE) && fact_measured(port->rate_mbps))
		json_object_set_new(object, "rate_mbps", json_integer(port->rate_mbps.value));
	return object;
}

static void set_detail(json_t *inventory, const char *name, const char *value)
{
	const char *dot = strchr(name, '.');
	struct detail group;

	TEXT_FORMAT(group.name, "%.*s", (int)strcspn(name, "."), name);
	if (!json_object_get(inventory, group.name))
		json_object_set_new(inventory, group.name,
				    dot ? json_object() : json_string(value));
	if (dot)
		json_object_set_new(json_object_get(inventory, group.name), dot + 1,
				    json_string(value));
}

json_t *inventory_to_json(const struct facts *facts)
{
	json_t *inventory = must_allocate(json_pack("{so s{} s[] s[]}", "host",
						    public_object(host_fields, &facts->host),
						    "versions", "nics", "interfaces"));

	LIST_EACH (detail, &facts->details)
		set_detail(inventory, detail->name, detail->value);
	if (facts->host.driver_version[0])
		set_detail(inventory, "versions.nvidia_driver", facts->host.driver_version);
	LIST_EACH (port, &facts->ports)
		if (!port->missing)
			codec_append(inventory, "nics", port_to_json(port));
	LIST_EACH (interface, &facts->interfaces) {
		json_t *object = public_object(interface_fields, interface);

		if (fact_measured(interface->carrier))
			json_object_set_new(object, "carrier",
					    json_boolean(interface->carrier.value));
		codec_append(inventory, "interfaces", object);
	}
	if (facts->cables.count)
		json_object_set_new(inventory, "fabric_cables",
				    json_integer((json_int_t)facts->cables.count));
	return inventory;
}
