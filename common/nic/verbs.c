/* The devices of the kernel's RDMA core: InfiniBand, RoCE and Omni-Path. */
#include <string.h>

#include "base/text.h"
#include "nic/ops.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"

/* ConnectX-8 has a second device on each function, whose ports are the planes of the first's. It
 * serves the subnet manager alone, and lacks the files that describe a card. */
static bool is_plane_device(const struct sysroot *root, const struct port *port,
			    const struct file_names *all)
{
	bool sibling_is_card = false;

	if (nic_name_is_of_planes(port->nic))
		return true;
	if (port->number < 2 || sysroot_has(root, RDMA_CLASS "/%s/hw_rev", port->nic))
		return false;
	LIST_EACH (other, all)
		sibling_is_card |=
			pci_same(pci_sysfs_owner(root, RDMA_CLASS, other->text), port->pci) &&
			sysroot_has(root, RDMA_CLASS "/%s/hw_rev", other->text);
	return sibling_is_card;
}

static void ignore_ports(struct facts *part, size_t first)
{
	for (size_t i = first; i < part->ports.count; i++)
		*LIST_APPEND(&part->ignored_ports) = part->ports.items[i];
	part->ports.count = first;
}

/* Returns false if the device's ports cannot be listed. */
static bool list_ports(const struct sysroot *root, const char *nic, struct facts *part)
{
	struct file_names numbers = { 0 };
	const struct pci_address pci = pci_sysfs_owner(root, RDMA_CLASS, nic);
	char target[PATH_MAX];
	char guid[PART_ID_SIZE];

	/* A host's virtual functions come and go, and are down while unassigned. */
	if (sysroot_read_link(root, target, RDMA_CLASS "/%s/device/physfn", nic) == 0)
		return true;
	sysroot_read(root, guid, sizeof(guid), RDMA_CLASS "/%s/node_guid", nic);

	const bool listed = sysroot_list(root, &numbers, RDMA_CLASS "/%s/ports", nic) == 0 ||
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

static void list(const struct source *source, struct facts *part)
{
	struct file_names names = { 0 };
	struct fact *listed = &part->host.rdma_listed;

	*listed = attribute_list(source->root, &names, RDMA_CLASS);
	/* The class vanishes with the RDMA modules: then there are no devices, which is an answer.
	 */
	if (listed->state == FACT_ABSENT && source_is_machine(source))
		*listed = fact_of(true);
	LIST_EACH (name, &names) {
		const size_t first = part->ports.count;

		if (!list_ports(source->root, name->text, part))
			*listed = fact_unreadable();
		if (part->ports.count == first)
			continue;

		const struct port *last = &part->ports.items[part->ports.count - 1];

		if (is_plane_device(source->root, last, &names) ||
		    pci_sysfs_is_accelerated_vf(source->root, last->pci))
			ignore_ports(part, first);
	}
	LIST_FREE(&names);
}

/* The files read like "4: ACTIVE", "2: Polling" and "400 Gb/sec (4X NDR)". */
static void read_link(const struct sysroot *root, struct port *port)
{
	const long long number = port->number;
	char text[64];
	int64_t mbps = 0;

	port->state = attribute_number(
		sysroot_read(root, text, sizeof(text), RDMA_PORT "/state", port->nic, number),
		text);
	if (!fact_is(port->state, PORT_ACTIVE)) {
		sysroot_read(root, text, sizeof(text), RDMA_PORT "/phys_state", port->nic, number);
		TEXT_COPY(port->physical_state, text_trim(text + strspn(text, "0123456789:")));
	} else if (sysroot_read(root, text, sizeof(text), RDMA_PORT "/rate", port->nic, number) <
		   0) {
		port->rate_mbps = attribute_failure();
	} else {
		port->rate_mbps =
			text_leading_thousandths(text, &mbps) ? fact_of(mbps) : fact_unreadable();
	}
}

static void read_details(const struct sysroot *root, struct port *port)
{
	char text[64];

	sysroot_read(root, text, sizeof(text), RDMA_CLASS "/%s/fw_ver", port->nic);
	TEXT_COPY(port->firmware, text_trim(text));
	sysroot_read(root, text, sizeof(text), RDMA_CLASS "/%s/board_id", port->nic);
	TEXT_COPY(port->model, text_trim(text));
	sysroot_read(root, text, sizeof(text), RDMA_PORT "/link_layer", port->nic,
		     (long long)port->number);
	TEXT_COPY(port->link_layer, text_trim(text));
}

static struct fact read_counter(const struct sysroot *root, const struct port *port,
				const char *name)
{
	const long long number = port->number;
	const struct fact count =
		attribute_count(root, RDMA_PORT "/counters/%s", port->nic, number, name);

	return count.state == FACT_ABSENT
		       ? attribute_count(root, RDMA_PORT "/hw_counters/%s", port->nic, number, name)
		       : count;
}

const struct nic_ops verbs_ops = {
	.list = list,
	.read_link = read_link,
	.read_details = read_details,
	.read_counter = read_counter,
};
