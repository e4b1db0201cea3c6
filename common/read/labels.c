/* What a repair ticket needs and a boot does not change: slots, and the NICs' product data. */
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "model/routes.h"
#include "read/pci_sysfs.h"
#include "read/readers.h"

#define SLOTS "sys/bus/pci/slots"

struct slot {
	struct pci_address pci;
	char name[SLOT_SIZE];
};

struct slots {
	LIST_OF(struct slot);
};

static void list_slots(const struct sysroot *root, struct slots *slots)
{
	struct file_names names = { 0 };
	char address[32];

	sysroot_list(root, &names, SLOTS);
	LIST_EACH (name, &names) {
		struct slot *slot = LIST_APPEND(slots);

		sysroot_read(root, address, sizeof(address), SLOTS "/%s/address", name->text);
		pci_parse_prefix(address, &slot->pci);
		TEXT_COPY(slot->name, name->text);
	}
	LIST_FREE(&names);
}

/* A card with bridges of its own has one of those in the slot. */
static const char *find_slot(const struct slots *slots, struct pci_address pci,
			     const struct pci_set *route)
{
	for (size_t above = 0; above <= route->count; above++)
		LIST_EACH (slot, slots)
			if (routes_same_card(slot->pci,
					     above ? route->members[route->count - above] : pci))
				return slot->name;
	return "";
}

/* The data is a series of resources. The read-only one holds fields: two letters and a length. */
static void find_serial(const unsigned char *vpd, size_t size, char serial[SERIAL_SIZE])
{
	enum { LARGE = 0x80, READ_ONLY = 0x90, HEADER = 3 };
	char value[UINT8_MAX + 1];
	size_t at = 0;

	while (at + HEADER <= size && (vpd[at] & LARGE) && vpd[at] != READ_ONLY)
		at += HEADER + (size_t)(vpd[at + 1] | vpd[at + 2] << 8);
	if (at + HEADER > size || vpd[at] != READ_ONLY)
		return;
	for (at += HEADER; at + HEADER <= size && at + HEADER + vpd[at + 2] <= size;
	     at += HEADER + (size_t)vpd[at + 2]) {
		if (memcmp(vpd + at, "SN", 2) == 0) {
			TEXT_FORMAT(value, "%.*s", vpd[at + 2], (const char *)vpd + at + HEADER);
			text_copy(serial, SERIAL_SIZE, text_trim(value));
			return;
		}
	}
}

/* Only root may read it. Without it, a port cannot be told from one that manages switches. */
static void read_product_data(const struct sysroot *root, struct port *port)
{
	static const char mark[] = "SMDL=SW_MNG";
	char vpd[1024];
	const int got =
		sysroot_read(root, vpd, sizeof(vpd), PCI_DEVICE "/vpd", pci_format(port->pci).text);
	const size_t size = got < 0 ? 0 : (size_t)got;

	if (got >= 0 || (errno != EACCES && errno != EPERM))
		port->manages_switches = fact_of(memmem(vpd, size, mark, strlen(mark)) != NULL);
	find_serial((const unsigned char *)vpd, size, port->serial);
}

static void read_labels(const struct reader *reader)
{
	const struct source *source = reader->source;
	struct slots slots = { 0 };
	struct facts part = { 0 };

	list_slots(source->root, &slots);
	LIST_EACH (gpu, &source->facts->gpus)
		TEXT_COPY(facts_add_gpu(&part, gpu->pci)->slot,
			  find_slot(&slots, gpu->pci, &gpu->route));
	LIST_EACH (port, &source->facts->ports) {
		struct port *labelled =
			port->missing ? NULL : facts_add_port(&part, port->nic, port->number);

		if (!labelled)
			continue;
		labelled->pci = port->pci;
		TEXT_COPY(labelled->slot, find_slot(&slots, port->pci, &port->route));
		read_product_data(source->root, labelled);
	}
	/* Only some functions of such a card carry the mark. */
	LIST_EACH (port, &part.ports)
		LIST_EACH (sibling, &part.ports)
			if (fact_true(sibling->manages_switches) &&
			    routes_same_card(port->pci, sibling->pci))
				port->manages_switches = fact_of(true);
	part.host.labels_read = true;
	reader_send(reader, &part);
	LIST_FREE(&slots);
}

static void labels_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	facts_note(reader->source->facts, "slots and serial numbers: %s", trouble->why.text);
}

struct reader labels_reader(void)
{
	return (struct reader){ .name = "labels", .read = read_labels, .missed = labels_missed };
}
