/* InfiniBand and RoCE devices. Listing them is cheap; a port's state is a firmware command,
 * which can hang, and so has a reader of its own. */
#include <string.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"
#include "read/readers.h"

#define CLASS "sys/class/infiniband"
#define SLINGSHOT_CLASS "sys/class/cxi"
#define PORT CLASS "/%s/ports/%lld"

/* Returns false if the device's ports cannot be listed. */
static bool list_ports(const struct sysroot *root, const char *nic, struct facts *part)
{
	struct file_names numbers = { 0 };
	const struct pci_address pci = pci_sysfs_owner(root, CLASS, nic);
	char target[PATH_MAX];
	char guid[PART_ID_SIZE];

	/* A host's virtual functions come and go, and are down while unassigned. */
	if (sysroot_read_link(root, target, CLASS "/%s/device/physfn", nic) == 0)
		return true;
	sysroot_read(root, guid, sizeof(guid), CLASS "/%s/node_guid", nic);

	const bool listed = sysroot_list(root, &numbers, CLASS "/%s/ports", nic) == 0 ||
			    attribute_failure().state == FACT_ABSENT;

	LIST_EACH (name, &numbers) {
		int64_t number = 0;
		struct port *port = text_to_integer(name->text, &number) && number > 0
					    ? facts_add_port(part, nic, number)
					    : NULL;

		if (!port)
			continue;
		port->pci = pci;
		port->route = pci_sysfs_route(root, pci);
		if (guid[strspn(guid, "0:\n")])
			TEXT_COPY(port->guid, text_trim(guid));
	}
	LIST_FREE(&numbers);
	return listed;
}

/* They have no port files. The state of their links shows in their Ethernet interfaces. */
static void list_slingshot(const struct sysroot *root, struct facts *part)
{
	struct file_names names = { 0 };

	sysroot_list(root, &names, SLINGSHOT_CLASS);
	LIST_EACH (name, &names) {
		const struct pci_address pci = pci_sysfs_owner(root, SLINGSHOT_CLASS, name->text);
		struct port *port = pci.known ? facts_add_port(part, name->text, 1) : NULL;

		if (port) {
			port->pci = pci;
			port->route = pci_sysfs_route(root, pci);
		}
	}
	LIST_FREE(&names);
}

static void read_devices(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct file_names names = { 0 };
	struct facts part = { 0 };

	part.host.rdma_listed = attribute_list(root, &names, CLASS);
	/* The class vanishes with the RDMA modules: then there are no devices, which is an answer.
	 */
	if (part.host.rdma_listed.state == FACT_ABSENT && source_is_machine(reader->source))
		part.host.rdma_listed = fact_of(true);
	LIST_EACH (name, &names)
		if (!list_ports(root, name->text, &part))
			part.host.rdma_listed = fact_unreadable();
	list_slingshot(root, &part);
	reader_send(reader, &part);
	LIST_FREE(&names);
}

static void devices_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	fact_missed(&reader->source->facts->host.rdma_listed);
	facts_note(reader->source->facts, "RDMA devices: %s", trouble->why.text);
}

struct reader rdma_devices_reader(void)
{
	return (struct reader){ .name = "rdma-devices",
				.read = read_devices,
				.missed = devices_missed };
}

/* The files read like "4: ACTIVE", "2: Polling" and "400 Gb/sec (4X NDR)". */
static void read_port(const struct sysroot *root, struct port *port)
{
	const long long number = port->number;
	char text[64];
	int64_t mbps = 0;

	port->state = attribute_number(
		sysroot_read(root, text, sizeof(text), PORT "/state", port->nic, number), text);
	if (!fact_is(port->state, PORT_ACTIVE)) {
		sysroot_read(root, text, sizeof(text), PORT "/phys_state", port->nic, number);
		TEXT_COPY(port->physical_state, text_trim(text + strspn(text, "0123456789:")));
	} else if (sysroot_read(root, text, sizeof(text), PORT "/rate", port->nic, number) < 0) {
		port->rate_mbps = attribute_failure();
	} else {
		port->rate_mbps =
			text_leading_thousandths(text, &mbps) ? fact_of(mbps) : fact_unreadable();
	}
}

static void read_description(const struct sysroot *root, struct port *port)
{
	char text[64];

	sysroot_read(root, text, sizeof(text), CLASS "/%s/fw_ver", port->nic);
	TEXT_COPY(port->firmware, text_trim(text));
	sysroot_read(root, text, sizeof(text), CLASS "/%s/board_id", port->nic);
	TEXT_COPY(port->model, text_trim(text));
	sysroot_read(root, text, sizeof(text), PORT "/link_layer", port->nic,
		     (long long)port->number);
	TEXT_COPY(port->link_layer, text_trim(text));
}

/* Each is a firmware command, so only those that a rule names are read, and for a job only
 * those that would end it. A port without one gives an error or "N/A". */
static void read_counters(const struct source *source, struct port *port)
{
	const long long number = port->number;

	LIST_EACH (rule, source->counter_rules) {
		if (!text_after(rule->check, "ib.") ||
		    (source->depth == DEPTH_JOB && !rule->ends_jobs))
			continue;

		struct fact count = attribute_count(source->root, PORT "/counters/%s", port->nic,
						    number, rule->name);

		if (count.state == FACT_ABSENT)
			count = attribute_count(source->root, PORT "/hw_counters/%s", port->nic,
						number, rule->name);
		tallies_set(&port->counters, rule->name, fact_or(count, fact_absent()));
	}
}

static void read_ports(const struct reader *reader)
{
	const struct source *source = reader->source;
	struct facts part = { 0 };

	LIST_EACH (port, &source->facts->ports) {
		if (port->out_of_scope || port->missing)
			continue;
		read_port(source->root, port);
		*LIST_APPEND(&part.ports) = *port;
		reader_send(reader, &part);
	}
	LIST_EACH (port, &source->facts->ports) {
		if (port->out_of_scope || port->missing)
			continue;
		if (source->depth != DEPTH_JOB)
			read_description(source->root, port);
		/* Asking a port that manages switches fills the kernel's log with errors. */
		if (fact_is(port->manages_switches, false))
			read_counters(source, port);
		else
			facts_note(&part,
				   "the RDMA ports' counters were skipped, as they need root "
				   "or a health run in this boot");
		*LIST_APPEND(&part.ports) = *port;
		reader_send(reader, &part);
	}
}

static void ports_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	LIST_EACH (port, &reader->source->facts->ports)
		if (!port->out_of_scope && !port->missing)
			fact_missed(&port->state);
	facts_note(reader->source->facts, "RDMA ports: %s", trouble->why.text);
}

struct reader rdma_ports_reader(void)
{
	return (struct reader){ .name = "rdma-ports", .read = read_ports, .missed = ports_missed };
}
