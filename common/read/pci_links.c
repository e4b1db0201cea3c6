/* Every PCIe function from the GPUs and NICs up to the root: its link, its errors, its settings. */
#include <string.h>

#include "base/text.h"
#include "model/pcie.h"
#include "model/routes.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"
#include "read/readers.h"

/* Virtual and dead devices give widths of 0, 63 or 255, and the speed "Unknown". */
static struct fact read_width(const struct sysroot *root, struct pci_address pci, const char *file)
{
	const struct fact width =
		attribute_count(root, PCI_DEVICE "/%s", pci_format(pci).text, file);

	return fact_measured(width) && (width.value < 1 || width.value > PCIE_WIDEST_LINK)
		       ? fact_absent()
		       : width;
}

static struct fact read_speed(const struct sysroot *root, struct pci_address pci, const char *file)
{
	char text[32];
	int64_t mts = 0;

	if (sysroot_read(root, text, sizeof(text), PCI_DEVICE "/%s", pci_format(pci).text, file) <
	    0)
		return attribute_failure();
	return text_leading_thousandths(text, &mts) && mts ? fact_of(mts) : fact_absent();
}

static bool is_card_bridge(const struct sysroot *root, struct pci_address pci)
{
	struct pci_identity identity = { 0 };

	if (!pci_sysfs_id(root, pci, "vendor", &identity.vendor) ||
	    !vendor_of(vendor_with_pci_id(identity.vendor))->card_bridges.last)
		return false;
	pci_sysfs_id(root, pci, "device", &identity.device);
	return vendor_has_card_bridge(identity);
}

static void read_link(const struct sysroot *root, struct link *link, struct pci_address upper_end)
{
	link->width = read_width(root, link->pci, "current_link_width");
	link->device_width = read_width(root, link->pci, "max_link_width");
	link->speed_mts = read_speed(root, link->pci, "current_link_speed");
	link->device_speed_mts = read_speed(root, link->pci, "max_link_speed");
	if (upper_end.known) {
		link->port_width = read_width(root, upper_end, "max_link_width");
		link->port_speed_mts = read_speed(root, upper_end, "max_link_speed");
	}
	link->inside_gpu = link->kind == DEVICE_SWITCH && is_card_bridge(root, link->pci);
}

/* A device that has dropped off the bus stays listed, and its config space reads as all ones. */
static struct fact answers_on_bus(const struct sysroot *root, struct pci_address pci)
{
	enum { HEADER_BYTES = 12 };
	char header[HEADER_BYTES + 1];

	if (sysroot_read(root, header, sizeof(header), PCI_DEVICE "/config",
			 pci_format(pci).text) != HEADER_BYTES)
		return fact_absent();
	return fact_of(strspn(header, "\xff") != HEADER_BYTES);
}

/* The total is the last line of each file. */
static void read_errors(const struct sysroot *root, struct hop *hop)
{
	static const char *const kinds[] = { "correctable", "nonfatal", "fatal" };
	char name[TALLY_NAME_SIZE];
	char text[1024];

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (sysroot_read(root, text, sizeof(text), PCI_DEVICE "/aer_dev_%s",
				 pci_format(hop->pci).text, kinds[i]) < 0)
			continue;

		const char *total = strstr(text, "TOTAL_ERR_");

		TEXT_FORMAT(name, "aer_%s", kinds[i]);
		tallies_set(
			&hop->counters, name,
			attribute_number(0, total ? total + strcspn(total, "0123456789\n") : ""));
	}
}

/* A disk or the like. A GPU's or NIC's further functions share its link, and so are none. */
static bool has_bystander_below(const struct source *source, struct pci_address port)
{
	const struct sysroot *root = source->root;
	struct file_names names = { 0 };
	struct pci_address pci;
	unsigned int class = 0;
	bool found = false;

	sysroot_list(root, &names, PCI_DEVICES);
	LIST_EACH (name, &names)
		found |= pci_parse(name->text, &pci) && !pci.function &&
			 !facts_find_hop(source->facts, pci) &&
			 pci_sysfs_is_at_or_below(root, pci, port) &&
			 !pci_sysfs_may_carry_jobs(root, pci) &&
			 pci_sysfs_id(root, pci, "class", &class) && class >> 8 != PCI_CLASS_BRIDGE;
	LIST_FREE(&names);
	return found;
}

/* After a fatal error the device cannot be asked, so only its root port counts it. Where that may
 * have been a bystander's, the kernel's log, which names the device, is left to decide. */
static void read_root_port_errors(const struct source *source, struct hop *hop)
{
	const struct fact fatal =
		attribute_count(source->root, PCI_DEVICE "/aer_rootport_total_err_fatal",
				pci_format(hop->pci).text);

	if (fact_true(fatal) && has_bystander_below(source, hop->pci))
		tallies_set(&hop->counters, "aer_fatal_below", fatal);
	else
		tallies_set(&hop->counters, "aer_fatal",
			    fact_max(tallies_get(&hop->counters, "aer_fatal"), fatal));
}

/* Walk the extended capabilities, which only root may read, to ACS. */
static struct fact read_redirects(const struct sysroot *root, struct pci_address pci)
{
	enum { SPACE = 4096, FIRST = 0x100, ACS = 0x0d, CONTROL = 6, REDIRECTS = 0x04 | 0x08 };
	unsigned char config[SPACE + 1];
	const int got = sysroot_read(root, (char *)config, sizeof(config), PCI_DEVICE "/config",
				     pci_format(pci).text);

	for (int at = FIRST, steps = 0; at >= FIRST && at + CONTROL < got && steps < SPACE / 8;
	     at = (config[at + 2] >> 4 | config[at + 3] << 4) & ~3, steps++)
		if (config[at] == ACS && config[at + 1] == 0)
			return fact_of((config[at + CONTROL] & REDIRECTS) != 0);
	return got > FIRST ? fact_of(false) : fact_absent();
}

static struct fact read_translation(const struct sysroot *root, struct pci_address pci)
{
	char type[32];

	if (sysroot_read(root, type, sizeof(type), PCI_DEVICE "/iommu_group/type",
			 pci_format(pci).text) < 0)
		return fact_absent();
	return fact_of(text_after(type, "DMA") != NULL);
}

static void read_hop(const struct source *source, const struct hop *planned, struct facts *part)
{
	const struct sysroot *root = source->root;
	struct hop *hop = facts_add_hop(part, planned->pci);

	if (planned->lower_end) {
		struct link *link = LIST_APPEND(&part->links);

		*link = routes_link_above(planned);
		read_link(root, link, planned->parent);
	}
	read_errors(root, hop);
	if (planned->kind == DEVICE_NIC)
		hop->answers = answers_on_bus(root, hop->pci);
	if (planned->kind == DEVICE_SWITCH && !planned->parent.known)
		read_root_port_errors(source, hop);
	else if (planned->kind == DEVICE_SWITCH && !planned->lower_end &&
		 source->depth != DEPTH_JOB)
		hop->redirects = read_redirects(root, hop->pci);
}

static void read_links(const struct reader *reader)
{
	const struct source *source = reader->source;
	struct facts part = { 0 };

	LIST_EACH (gpu, &source->facts->gpus) {
		struct gpu *told = fact_true(gpu->on_bus) && !gpu->out_of_scope
					   ? facts_add_gpu(&part, gpu->pci)
					   : NULL;

		if (told)
			told->answers_on_bus = answers_on_bus(source->root, gpu->pci);
		if (told && source->depth != DEPTH_JOB)
			told->iommu_translates = read_translation(source->root, gpu->pci);
	}
	reader_send(reader, &part);
	LIST_EACH (hop, &source->facts->hops) {
		if (hop->in_scope) {
			read_hop(source, hop, &part);
			reader_send(reader, &part);
		}
	}
}

/* Which links did not arrive is not known, so one without a place stands for them. */
static void links_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct link *link = facts_add_link(reader->source->facts, (struct pci_address){ 0 });

	if (link)
		link->width = link->speed_mts = fact_unreadable();
	facts_note(reader->source->facts, "PCIe links: %s", trouble->why.text);
}

struct reader pci_links_reader(void)
{
	return (struct reader){ .name = "pci-links", .read = read_links, .missed = links_missed };
}
