#include "read/topology.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "read/readers.h"

static hwloc_obj_t find_device(hwloc_topology_t topology, struct pci_address pci)
{
	return pci.known ? hwloc_get_pcidev_by_busid(topology, pci.domain, pci.bus, pci.device,
						     pci.function)
			 : NULL;
}

/* The bridges between `device` and `ancestor`, or -1 if that is not above it. */
static int bridges_below(const struct hwloc_obj *ancestor, const struct hwloc_obj *device)
{
	int bridges = 0;

	for (const struct hwloc_obj *above = device->parent; above;
	     above = above->parent, bridges++)
		if (above == ancestor)
			return bridges;
	return -1;
}

/* hwloc_get_common_ancestor_obj crashes on PCI devices at different depths, so walk up by hand. */
static enum affinity classify(hwloc_topology_t topology, hwloc_obj_t gpu, hwloc_obj_t nic)
{
	const struct hwloc_obj *shared = gpu->parent;

	while (bridges_below(shared, nic) < 0)
		shared = shared->parent;
	if (shared->type != HWLOC_OBJ_BRIDGE)
		return hwloc_bitmap_isequal(hwloc_get_non_io_ancestor_obj(topology, gpu)->nodeset,
					    hwloc_get_non_io_ancestor_obj(topology, nic)->nodeset)
			       ? AFFINITY_NODE
			       : AFFINITY_SYS;
	if (shared->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_HOST)
		return AFFINITY_PHB;
	/* One switch is its upstream port and, below that, a downstream port for each device. */
	return bridges_below(shared, gpu) <= 1 && bridges_below(shared, nic) <= 1 ? AFFINITY_PIX
										  : AFFINITY_PXB;
}

void topology_place_gpu(hwloc_topology_t topology, const struct facts *facts, struct gpu *gpu)
{
	hwloc_obj_t device = find_device(topology, gpu->pci);

	if (!device)
		return;

	hwloc_const_nodeset_t nodes = hwloc_get_non_io_ancestor_obj(topology, device)->nodeset;

	if (hwloc_bitmap_weight(nodes) == 1)
		gpu->numa = fact_of(hwloc_bitmap_first(nodes));
	LIST_EACH (port, &facts->ports) {
		hwloc_obj_t nic = port->missing ? NULL : find_device(topology, port->pci);

		if (!nic || fact_true(port->manages_switches))
			continue;

		const enum affinity affinity = classify(topology, device, nic);

		if (affinity < gpu->affinity.value)
			gpu->nics.count = 0;
		gpu_set_distance(gpu, port->nic, fact_of(affinity));
		if (affinity == gpu->affinity.value)
			pci_set_add(&gpu->nics, port->pci);
	}
}

/* hwloc is steered by its environment, which is this child's to replace. Its plugins would open
 * the GPUs. */
void topology_quieten_hwloc(void)
{
	clearenv();
	setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
	setenv("HWLOC_HIDE_ERRORS", "2", 1);
}

/* Its x86 back end would look at the live machine under a snapshot. */
static void steer_hwloc(const struct sysroot *root)
{
	setenv("HWLOC_COMPONENTS", "linux,stop", 1);
	/* hwloc follows absolute links, so as root shut it in. To hwloc, "/." is not the live root.
	 */
	if (!root->live)
		setenv("HWLOC_FSROOT",
		       fchdir(root->fd) == 0 && chroot(".") == 0 ? "/." : root->path, 1);
}

static int load(hwloc_topology_t *topology, const struct sysroot *root)
{
	topology_quieten_hwloc();
	if (hwloc_topology_init(topology) < 0)
		return -1;
	steer_hwloc(root);
	hwloc_topology_set_io_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
	hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_OS_DEVICE, HWLOC_TYPE_FILTER_KEEP_NONE);
	hwloc_topology_set_cache_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
	hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
	return hwloc_topology_load(*topology);
}

static void read_topology(const struct reader *reader)
{
	const struct facts *facts = reader->source->facts;
	hwloc_topology_t topology = NULL;
	struct facts part = { 0 };

	if (load(&topology, reader->source->root) < 0) {
		facts_note(&part, "topology: hwloc cannot load it: %s", strerror(errno));
	} else {
		LIST_EACH (gpu, &facts->gpus) {
			struct gpu *placed = LIST_APPEND(&part.gpus);

			placed->pci = gpu->pci;
			topology_place_gpu(topology, facts, placed);
		}
		part.host.topology_read = true;
	}
	reader_send(reader, &part);
}

static void topology_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	facts_note(reader->source->facts, "topology: %s", trouble->why.text);
}

struct reader topology_reader(void)
{
	return (struct reader){ .name = "topology",
				.read = read_topology,
				.missed = topology_missed,
				.from_no_file = true };
}
