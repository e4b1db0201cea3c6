#include "read/topology_xml.h"

#include <string.h>

#include "base/text.h"
#include "model/facts_json.h"
#include "model/pcie.h"
#include "read/reader.h"
#include "read/topology.h"

#define LOAD_MS 10000

static struct pci_address address_of(const struct hwloc_obj *object)
{
	const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;

	return (struct pci_address){ pci->domain, pci->bus, pci->dev, pci->func, true };
}

static struct pci_set route_of(const struct hwloc_obj *device)
{
	struct pci_set upward = { 0 };
	struct pci_set route = { 0 };

	for (const struct hwloc_obj *above = device->parent;
	     above->type == HWLOC_OBJ_BRIDGE &&
	     above->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI;
	     above = above->parent)
		pci_set_add(&upward, address_of(above));
	while (upward.count)
		pci_set_add(&route, upward.members[--upward.count]);
	return route;
}

static const char *info(hwloc_obj_t object, const char *name)
{
	const char *value = object ? hwloc_obj_get_info_by_name(object, name) : NULL;

	return value ? value : "";
}

static hwloc_obj_t find_child(hwloc_obj_t device, hwloc_obj_osdev_type_t type)
{
	for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
		if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type &&
		    child->name)
			return child;
	return NULL;
}

static void add_gpu(hwloc_obj_t device, struct fact vendor, struct facts *part)
{
	struct gpu *gpu = facts_add_gpu(part, address_of(device));

	if (!gpu)
		return;
	gpu->vendor = vendor;
	gpu->route = route_of(device);
	TEXT_COPY(gpu->model, info(device, "PCIDevice"));
	TEXT_COPY(gpu->slot, info(device, "PCISlot"));
	for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling) {
		if (info(child, "GPUModel")[0])
			TEXT_COPY(gpu->model, info(child, "GPUModel"));
		if (info(child, "NVIDIAUUID")[0])
			TEXT_COPY(gpu->uuid, info(child, "NVIDIAUUID"));
	}
}

static void add_nic(hwloc_obj_t device, struct facts *part)
{
	hwloc_obj_t rdma = find_child(device, HWLOC_OBJ_OSDEV_OPENFABRICS);
	hwloc_obj_t named = rdma ? rdma : find_child(device, HWLOC_OBJ_OSDEV_NETWORK);
	struct port *port =
		facts_add_port(part, named ? named->name : pci_format(address_of(device)).text, 1);

	if (port) {
		port->pci = address_of(device);
		port->route = route_of(device);
		TEXT_COPY(port->slot, info(device, "PCISlot"));
	}
}

static void list_devices(hwloc_topology_t topology, struct facts *part)
{
	for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
		const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
		const struct pci_identity identity = { pci->class_id, pci->vendor_id,
						       pci->device_id };

		if (fact_measured(vendor_of_gpu(identity)))
			add_gpu(device, vendor_of_gpu(identity), part);
		else if (pci_fabric_role(identity) != FABRIC_ROLE_NONE ||
			 find_child(device, HWLOC_OBJ_OSDEV_OPENFABRICS))
			add_nic(device, part);
	}
	LIST_EACH (gpu, &part->gpus)
		topology_place_gpu(topology, part, gpu);
	part->host.topology_read = part->host.gpus_enumerated = true;
}

static void read_xml(const struct reader *reader)
{
	const struct text_buffer *xml = reader->input;
	hwloc_topology_t topology = NULL;
	struct facts part = { 0 };

	topology_quieten_hwloc();
	if (hwloc_topology_init(&topology) == 0 &&
	    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
	    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM) == 0 &&
	    hwloc_topology_set_xmlbuffer(topology, xml->text, (int)xml->length + 1) == 0 &&
	    hwloc_topology_load(topology) == 0)
		list_devices(topology, &part);
	reader_send(reader, &part);
}

static void xml_missed(const struct reader *reader, const struct reader_trouble *trouble UNUSED)
{
	reader->source->facts->host.topology_read = false;
}

/* Drop what follows the last whole tag of an object, and close the objects that are open. */
static void close_objects(struct text_buffer *xml)
{
	size_t open = 0;

	xml->length = 0;
	for (const char *tag = xml->text, *end;
	     (tag = strchr(tag, '<')) && (end = strchr(tag, '>')); tag = end) {
		if (text_after(tag, "<object "))
			open += end[-1] != '/';
		else if (text_after(tag, "</object") && open)
			open--;
		else
			continue;
		xml->length = (size_t)(end + 1 - xml->text);
	}
	while (open--)
		text_buffer_add_line(xml, "</object>");
	text_buffer_add_line(xml, "</topology>");
}

int topology_xml_read(struct text_buffer *xml, struct facts *facts, struct error *err)
{
	struct state no_history = { 0 };
	struct facts told = { 0 };
	const struct source source = { .root = &(struct sysroot){ .fd = 0 },
				       .recording = &(struct recording){ 0 },
				       .earlier = &no_history,
				       .facts = &told };
	struct readers readers = { 0 };

	if (!strstr(xml->text, "</topology>")) {
		close_objects(xml);
		facts_note(facts, "the topology is truncated, and was read only in part");
	}
	*LIST_APPEND(&readers) = (struct reader){
		.name = "hwloc", .read = read_xml, .missed = xml_missed, .input = xml
	};
	readers_run(&readers, &source, deadline_in(LOAD_MS));

	const bool loaded = told.host.topology_read;

	facts_fill(facts, &told);
	facts_free(&told);
	state_free(&no_history);
	return loaded ? 0
		      : error_set(err,
				  "hwloc %s cannot load this topology; one from hwloc 3 needs "
				  "lstopo --export-xml-flags v2",
				  HWLOC_VERSION);
}
