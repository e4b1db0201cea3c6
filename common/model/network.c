#include "model/network.h"

#include <string.h>

#include "base/text.h"

const char *const fabric_role_names[] = { "none", "optional", "only", NULL };

struct device port_device(const struct port *port)
{
	struct device device = { .kind = DEVICE_NIC, .pci = port->pci, .port = port->number };

	TEXT_COPY(device.name, port->nic);
	if (port->number != 1)
		TEXT_APPEND(device.name, ":%lld", (long long)port->number);
	TEXT_COPY(device.part, port->guid);
	TEXT_COPY(device.serial, port->serial);
	TEXT_COPY(device.slot, port->slot);
	return device;
}

static bool has_pkey(const struct port *port, long pkey)
{
	char text[sizeof("0xffff")];

	TEXT_FORMAT(text, "0x%04lx", pkey);
	return text_has_word(port->pkeys, " ", text);
}

int64_t port_lacking_pkey(const struct port *port, const char *wanted)
{
	char *end = NULL;

	for (long pkey; (pkey = strtol(wanted, &end, 16)); wanted = end)
		if (!has_pkey(port, pkey) && !has_pkey(port, pkey | PKEY_FULL_MEMBER))
			return pkey;
	return 0;
}

bool nic_name_is_of_planes(const char *name)
{
	const char *number = text_after(name, "smi");

	return number && *number >= '0' && *number <= '9';
}

struct device interface_device(const struct interface *interface)
{
	struct device device = { .kind = DEVICE_INTERFACE,
				 .pci = interface->pci,
				 .port = interface->number };

	TEXT_COPY(device.name, interface->name[0] ? interface->name : "interface");
	TEXT_COPY(device.part, interface->mac);
	return device;
}

struct fact ib_lane_mbps(const char *name)
{
	static const struct {
		const char *name;
		int64_t mbps;
	} lanes[] = { { "SDR", 2500 },    { "DDR", 5000 },   { "QDR", 10000 },
		      { "FDR10", 10000 }, { "FDR", 14000 },  { "EDR", 25000 },
		      { "HDR", 50000 },   { "NDR", 100000 }, { "XDR", 200000 } };

	for (size_t i = 0; i < ARRAY_SIZE(lanes); i++)
		if (strcmp(name, lanes[i].name) == 0)
			return fact_of(lanes[i].mbps);
	return fact_absent();
}
