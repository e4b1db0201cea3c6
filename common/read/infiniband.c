/* InfiniBand and RoCE devices. Listing them is cheap; a port's state is a firmware command,
 * which can hang, and so has a reader of its own. */
#include <string.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

#define CLASS "sys/class/infiniband"
#define PORT CLASS "/%s/ports/%lld"

/* Returns false if the device's ports cannot be listed. */
static bool list_ports(const struct sysroot *root, const char *nic, struct facts *part)
{
	struct file_names numbers = { 0 };
	struct pci_address pci = { 0 };
	char target[PATH_MAX];
	char guid[PART_ID_SIZE];

	/* A host's virtual functions come and go, and are down while unassigned. */
	if (sysroot_read_link(root, target, CLASS "/%s/device/physfn", nic) == 0)
		return true;
	if (sysroot_read_link(root, target, CLASS "/%s/device", nic) == 0)
		pci_parse(basename(target), &pci);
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
		if (guid[strspn(guid, "0:\n")])
			TEXT_COPY(port->guid, text_trim(guid));
	}
	LIST_FREE(&numbers);
	return listed;
}

static void read_devices(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct file_names names = { 0 };
	struct facts part = { 0 };

	part.host.rdma_listed =
		sysroot_list(root, &names, CLASS) < 0 ? attribute_failure() : fact_of(true);
	/* The class vanishes with the RDMA modules: then there are no devices, which is an answer.
	 */
	if (part.host.rdma_listed.state == FACT_ABSENT && root->live)
		part.host.rdma_listed = fact_of(true);
	LIST_EACH (name, &names)
		if (!list_ports(root, name->text, &part))
			part.host.rdma_listed = fact_unreadable();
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

static void read_ports(const struct reader *reader)
{
	struct facts part = { 0 };

	LIST_EACH (port, &reader->source->facts->ports) {
		if (port->out_of_scope || port->missing)
			continue;
		read_port(reader->source->root, port);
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
