/* Every PCIe link from the GPUs and NICs up to the root. */
#include <string.h>

#include "base/text.h"
#include "model/pcie.h"
#include "read/attribute.h"
#include "read/readers.h"

#define DEVICE "sys/bus/pci/devices/%s"
#define MOST_HOPS 32
#define WIDEST_LINK 32

/* From the root port down to an endpoint. */
struct route {
	struct pci_address hops[MOST_HOPS];
	size_t count;
};

struct wanted_link {
	struct link link;
	struct pci_address upper_end;
	bool in_scope;
};

struct wanted_links {
	LIST_OF(struct wanted_link);
};

static struct route find_route(const struct sysroot *root, struct pci_address endpoint)
{
	struct route route = { .count = 0 };
	char path[PATH_MAX];
	char *rest = path;

	if (sysroot_read_link(root, path, DEVICE, pci_format(endpoint).text) < 0)
		path[0] = '\0';
	/* Anything but an address, such as a nested host bridge, starts the route anew. */
	for (const char *name; (name = strsep(&rest, "/"));)
		route.count = route.count < MOST_HOPS && pci_parse(name, &route.hops[route.count])
				      ? route.count + 1
				      : 0;
	if (!route.count)
		route.hops[route.count++] = endpoint;
	return route;
}

static struct wanted_link *want(struct wanted_links *links, struct pci_address pci)
{
	LIST_EACH (wanted, links)
		if (pci_same(wanted->link.pci, pci))
			return wanted;

	struct wanted_link *wanted = LIST_APPEND(links);

	wanted->link.pci = pci;
	return wanted;
}

/* Hops alternate between the upper and the lower end of a link, and a link is read at its lower
 * end: a downstream port's own maximum says nothing of what is plugged into it. */
static void want_route(struct wanted_links *links, const struct sysroot *root, struct device device,
		       bool in_scope)
{
	struct route route = find_route(root, device.pci);

	/* The functions of a dual-port NIC share one link. */
	if (device.kind == DEVICE_NIC && route.count > 1)
		route.hops[route.count - 1].function = 0;
	for (size_t left = route.count; left > 0; left -= left > 1 ? 2 : 1) {
		struct wanted_link *wanted = want(links, route.hops[left - 1]);

		wanted->link.kind = left == route.count ? device.kind : DEVICE_SWITCH;
		wanted->in_scope |= in_scope;
		if (left > 1)
			wanted->upper_end = route.hops[left - 2];
		pci_set_add(&wanted->link.serves, device.pci);
	}
}

/* Virtual and dead devices give widths of 0, 63 or 255, and the speed "Unknown". */
static struct fact read_width(const struct sysroot *root, struct pci_address pci, const char *file)
{
	char text[32];
	const struct fact width = attribute_number(
		sysroot_read(root, text, sizeof(text), DEVICE "/%s", pci_format(pci).text, file),
		text);

	return fact_measured(width) && (width.value < 1 || width.value > WIDEST_LINK)
		       ? fact_absent()
		       : width;
}

static struct fact read_speed(const struct sysroot *root, struct pci_address pci, const char *file)
{
	char text[32];
	int64_t mts = 0;

	if (sysroot_read(root, text, sizeof(text), DEVICE "/%s", pci_format(pci).text, file) < 0)
		return attribute_failure();
	return text_leading_thousandths(text, &mts) && mts ? fact_of(mts) : fact_absent();
}

static void read_link(const struct sysroot *root, struct link *link, struct pci_address upper_end)
{
	char vendor[16];

	link->width = read_width(root, link->pci, "current_link_width");
	link->device_width = read_width(root, link->pci, "max_link_width");
	link->speed_mts = read_speed(root, link->pci, "current_link_speed");
	link->device_speed_mts = read_speed(root, link->pci, "max_link_speed");
	if (upper_end.known) {
		link->port_width = read_width(root, upper_end, "max_link_width");
		link->port_speed_mts = read_speed(root, upper_end, "max_link_speed");
	}
	link->inside_gpu = link->kind == DEVICE_SWITCH &&
			   sysroot_read(root, vendor, sizeof(vendor), DEVICE "/vendor",
					pci_format(link->pci).text) > 0 &&
			   text_after(vendor, PCI_VENDOR_AMD);
}

/* A device that has dropped off the bus stays listed, and its config space reads as all ones. */
static struct fact answers_on_bus(const struct sysroot *root, struct pci_address pci)
{
	enum { HEADER_BYTES = 12 };
	char header[HEADER_BYTES + 1];

	if (sysroot_read(root, header, sizeof(header), DEVICE "/config", pci_format(pci).text) !=
	    HEADER_BYTES)
		return fact_absent();
	return fact_of(strspn(header, "\xff") != HEADER_BYTES);
}

static void read_links(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	const struct facts *facts = reader->source->facts;
	struct wanted_links links = { 0 };
	struct facts part = { 0 };

	LIST_EACH (gpu, &facts->gpus) {
		if (!fact_true(gpu->on_bus) || gpu->set_aside)
			continue;
		want_route(&links, root, gpu_device(gpu), !gpu->out_of_scope);
		if (!gpu->out_of_scope)
			*LIST_APPEND(&part.gpus) =
				(struct gpu){ .pci = gpu->pci,
					      .answers_on_bus = answers_on_bus(root, gpu->pci) };
	}
	reader_send(reader, &part);
	LIST_EACH (port, &facts->ports)
		if (port->pci.known && !port->missing)
			want_route(&links, root, port_device(port), !port->out_of_scope);
	LIST_EACH (wanted, &links) {
		if (!wanted->in_scope)
			continue;
		read_link(root, &wanted->link, wanted->upper_end);
		*LIST_APPEND(&part.links) = wanted->link;
		reader_send(reader, &part);
	}
	LIST_FREE(&links);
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
