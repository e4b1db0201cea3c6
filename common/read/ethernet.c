/* Ethernet and IPoIB ports, and their bonds. Virtual interfaces come and go with jobs, and are read
 * only if the config names them. */
#include <net/if.h>
#include <net/if_arp.h>
#include <string.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"
#include "read/readers.h"

#define CLASS "sys/class/net"
#define INTERFACE CLASS "/%s"

static const char *read_text(const struct sysroot *root, const char *name, const char *file,
			     struct note *out)
{
	sysroot_read(root, out->text, sizeof(out->text), INTERFACE "/%s", name, file);
	return text_trim(out->text);
}

/* Most of these fail while the interface is switched off, and a speed may be -1. */
static struct fact read_count(const struct sysroot *root, const char *name, const char *file)
{
	return fact_or(attribute_count(root, INTERFACE "/%s", name, file), fact_absent());
}

static bool is_physical(const struct sysroot *root, const char *name, int64_t type)
{
	char target[PATH_MAX];
	struct note port;
	const char *port_name = read_text(root, name, "phys_port_name", &port);

	/* A partition's interface names its parent. */
	if ((type != ARPHRD_ETHER && type != ARPHRD_INFINIBAND) ||
	    sysroot_read_link(root, target, INTERFACE "/device", name) < 0 ||
	    (type == ARPHRD_INFINIBAND && sysroot_has(root, INTERFACE "/parent", name)))
		return false;
	/* A virtual function or its representor, a cloud's accelerator under another port, a radio.
	 */
	if (sysroot_read_link(root, target, INTERFACE "/device/physfn", name) == 0 ||
	    strstr(port_name, "vf") || strstr(port_name, "sf") ||
	    sysroot_has(root, INTERFACE "/master/device", name) ||
	    sysroot_has(root, INTERFACE "/wireless", name) ||
	    pci_sysfs_is_accelerated_vf(root, pci_sysfs_owner(root, CLASS, name)))
		return false;
	/* The link to the BMC is a USB device, which leaves whenever the BMC restarts. */
	return sysroot_read_link(root, target, INTERFACE, name) < 0 || !strstr(target, "/usb");
}

static void read_members(const struct sysroot *root, struct interface *bond)
{
	struct note list;
	struct note status;
	char *rest = (char *)read_text(root, bond->name, "bonding/slaves", &list);

	bond->members = bond->members_up = fact_of(0);
	for (const char *member; (member = strsep(&rest, " ")) && member[0];) {
		const char *said = read_text(root, member, "bonding_slave/mii_status", &status);
		const bool up = said[0] ? strcmp(said, "up") == 0
					: fact_true(read_count(root, member, "carrier"));

		bond->members.value++;
		bond->members_up.value += up;
		if (!up)
			TEXT_APPEND(bond->members_down, " %s", member);
	}
}

static void read_place(const struct sysroot *root, struct interface *port)
{
	port->pci = pci_sysfs_owner(root, CLASS, port->name);
	port->number =
		port->pci.known ? read_count(root, port->name, "dev_port").value % 256 + 1 : 0;
}

/* Such a NIC has no cable. It drops its carrier only to rebuild its rings, which a job may ask for.
 */
static bool is_paravirtual(const char *driver)
{
	return text_has_word("gve gvnic ena virtio_net hv_netvsc mana vmxnet3", " ", driver);
}

static void read_port(const struct source *source, struct interface *port)
{
	const struct sysroot *root = source->root;
	char master[PATH_MAX];
	char driver[PATH_MAX];
	struct note text;

	read_place(root, port);
	if (sysroot_read_link(root, driver, INTERFACE "/device/driver", port->name) == 0)
		TEXT_COPY(port->driver, basename(driver));
	/* A bond lends its members one address. */
	TEXT_COPY(port->mac, read_text(root, port->name, "bonding_slave/perm_hwaddr", &text));
	if (!port->mac[0])
		TEXT_COPY(port->mac, read_text(root, port->name, "address", &text));
	if (sysroot_read_link(root, master, INTERFACE "/master", port->name) == 0)
		TEXT_COPY(port->bond, basename(master));
	if (fact_true(port->carrier)) {
		const char *duplex = read_text(root, port->name, "duplex", &text);

		port->speed_mbps = read_count(root, port->name, "speed");
		if (!fact_true(port->speed_mbps) || port->speed_mbps.value > INT32_MAX)
			port->speed_mbps = fact_absent();
		if (fact_measured(port->speed_mbps) && text_has_word("half full", " ", duplex))
			port->half_duplex = fact_of(duplex[0] == 'h');
	}
	LIST_EACH (rule, source->counter_rules)
		if (text_after(rule->check, "eth.") && !fact_is(port->enabled, false) &&
		    !(is_paravirtual(port->driver) && strcmp(rule->check, "eth.flaps") == 0))
			tallies_set(&port->counters, rule->name,
				    fact_or(attribute_count(root, INTERFACE "/statistics/%s",
							    port->name, rule->name),
					    read_count(root, port->name, rule->name)));
}

static void read_interface(const struct source *source, const char *name, struct facts *part)
{
	const struct sysroot *root = source->root;
	const bool is_bond = sysroot_has(root, INTERFACE "/bonding", name);
	const bool is_listed = text_has_word(source->config->eth_ports, " ", name);
	const int64_t type = fact_or(read_count(root, name, "type"), fact_of(ARPHRD_ETHER)).value;
	struct note flags;

	if (!is_bond && !is_listed && !is_physical(root, name, type))
		return;

	struct interface *interface = facts_add_interface(part, name);

	interface->is_bond = is_bond;
	interface->is_ipoib = type == ARPHRD_INFINIBAND && !is_bond && !is_listed;
	if (read_text(root, name, "flags", &flags)[0])
		interface->enabled = fact_of((strtoul(flags.text, NULL, 16) & IFF_UP) != 0);
	if (!fact_is(interface->enabled, false))
		interface->carrier = attribute_count(root, INTERFACE "/carrier", name);
	if (interface->is_ipoib) {
		read_place(root, interface);
		return;
	}
	interface->mtu = read_count(root, name, "mtu");
	if (is_bond)
		read_members(root, interface);
	else
		read_port(source, interface);
}

static void read_interfaces(const struct reader *reader)
{
	struct file_names names = { 0 };
	struct facts part = { 0 };
	const struct fact listed = attribute_list(reader->source->root, &names, CLASS);

	LIST_EACH (name, &names) {
		read_interface(reader->source, name->text, &part);
		if (part.interfaces.count)
			reader_send(reader, &part);
	}
	part.host.interfaces_listed = listed;
	reader_send(reader, &part);
	LIST_FREE(&names);
}

static void interfaces_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	reader->source->facts->host.interfaces_listed = fact_unreadable();
	facts_note(reader->source->facts, "network interfaces: %s", trouble->why.text);
}

struct reader ethernet_reader(void)
{
	return (struct reader){ .name = "ethernet",
				.read = read_interfaces,
				.missed = interfaces_missed };
}
