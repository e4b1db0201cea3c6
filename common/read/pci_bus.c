/* The GPUs on the PCI bus. */
#include <string.h>

#include "base/text.h"
#include "model/pcie.h"
#include "read/attribute.h"
#include "read/kfd.h"
#include "read/pci_sysfs.h"
#include "read/readers.h"
#include "state/store.h"

#define BUS_CACHE "bus.json"

static void add_gpu(const struct sysroot *root, struct pci_address pci, struct fact vendor,
		    struct facts *part)
{
	struct gpu *gpu = facts_add_gpu(part, pci);
	char driver[PATH_MAX];

	if (!gpu)
		return;
	gpu->on_bus = fact_of(true);
	gpu->vendor = vendor;
	gpu->route = pci_sysfs_route(root, pci);
	if (sysroot_read_link(root, driver, PCI_DEVICE "/driver", pci_format(pci).text) == 0)
		TEXT_COPY(gpu->kernel_driver, basename(driver));
}

/* A device that has just left spoils nothing. One that is there and cannot be told apart, as in a
 * partial snapshot, may be a GPU, so the list no longer shows what is missing. */
static struct fact unidentified(const struct sysroot *root, struct pci_address pci,
				struct facts *part)
{
	const struct fact failure = attribute_failure();

	/* Only amdgpu makes this folder. */
	if (sysroot_has(root, PCI_DEVICE "/ras", pci_format(pci).text))
		add_gpu(root, pci, fact_of(VENDOR_AMD), part);
	return sysroot_has(root, PCI_DEVICE, pci_format(pci).text) ? failure : fact_of(true);
}

/* Returns what the device leaves of host.bus_listed. */
static struct fact classify(const struct sysroot *root, struct pci_address pci, struct facts *part,
			    struct pci_set *radeons)
{
	struct pci_identity identity = { 0 };
	char target[PATH_MAX];

	if (!pci_sysfs_id(root, pci, "class", &identity.class))
		return unidentified(root, pci, part);
	identity.class >>= 8;
	if (!pci_class_may_compute(identity.class))
		return fact_of(true);
	if (!pci_sysfs_id(root, pci, "vendor", &identity.vendor))
		return unidentified(root, pci, part);
	/* A virtual function is a slice of a GPU that is listed too. */
	if (sysroot_read_link(root, target, PCI_DEVICE "/physfn", pci_format(pci).text) == 0)
		return fact_of(true);
	if (fact_measured(pci_gpu_vendor(identity)))
		add_gpu(root, pci, pci_gpu_vendor(identity), part);
	else if (identity.class != PCI_CLASS_VGA || identity.vendor == PCI_VENDOR_AMD ||
		 identity.vendor == PCI_VENDOR_INTEL)
		part->host.other_accelerators = fact_of(true);
	/* A processor's own graphics have no memory chips. */
	if (identity.class == PCI_CLASS_VGA && identity.vendor == PCI_VENDOR_AMD &&
	    sysroot_has(root, PCI_DEVICE "/mem_info_vram_vendor", pci_format(pci).text))
		pci_set_add(radeons, pci);
	return fact_of(true);
}

/* In a partial snapshot, a GPU without a driver link may well have had a driver. */
static void find_amdgpu(const struct sysroot *root, struct facts *part)
{
	bool any_amd = false;
	bool any_linked = false;

	LIST_EACH (gpu, &part->gpus) {
		any_amd |= !gpu_is_nvidia(gpu);
		any_linked |= strcmp(gpu->kernel_driver, "amdgpu") == 0;
	}
	if (!any_amd && part->gpus.count)
		return;
	part->host.has_kfd = kfd_list_gpus(root, part) || any_linked;
	LIST_EACH (gpu, &part->gpus) {
		if (gpu_is_nvidia(gpu))
			continue;
		if (strcmp(gpu->kernel_driver, "amdgpu") == 0 || gpu->kfd_nodes.count)
			gpu->has_amdgpu = fact_of(true);
		else if (!gpu->kernel_driver[0] &&
			 (any_linked || sysroot_has(root, "sys/bus/pci/drivers")) &&
			 !sysroot_has(root, PCI_DEVICE "/ras", pci_format(gpu->pci).text))
			gpu->has_amdgpu = fact_of(false);
	}
}

/* The kernel counts every device that comes or goes. NULL if no cache is to be used. */
static json_t *cache_key(const struct source *source)
{
	const struct fact events =
		source->depth == DEPTH_JOB && source_may_cache(source)
			? attribute_count(source->root, "sys/kernel/uevent_seqnum")
			: fact_absent();

	return fact_measured(events) && source->facts->host.boot_id[0]
		       ? json_pack("[sI]", source->facts->host.boot_id, (json_int_t)events.value)
		       : NULL;
}

/* A node may have a thousand functions, and a hook needs only those that were GPUs. */
static bool recall_names(const struct source *source, const json_t *key, struct file_names *names,
			 struct facts *part)
{
	struct facts cached = { 0 };
	const bool usable =
		key && store_read_facts(source->config->state_dir, BUS_CACHE, key, &cached);

	for (size_t i = 0; usable && i < cached.gpus.count; i++) {
		struct file_name *name = LIST_APPEND(names);

		TEXT_COPY(name->text, pci_format(cached.gpus.items[i].pci).text);
	}
	if (usable)
		part->host.other_accelerators = cached.host.other_accelerators;
	facts_free(&cached);
	return usable;
}

static void read_bus(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	json_t *key = cache_key(reader->source);
	struct file_names names = { 0 };
	struct pci_set radeons = { 0 };
	struct facts part = { 0 };
	const bool recalled = recall_names(reader->source, key, &names, &part);

	part.host.bus_listed = recalled ? fact_of(true) : attribute_list(root, &names, PCI_DEVICES);
	LIST_EACH (name, &names) {
		struct pci_address pci;
		const struct fact listed = pci_parse(name->text, &pci)
						   ? classify(root, pci, &part, &radeons)
						   : fact_of(true);

		if (!fact_measured(listed) && part.host.bus_listed.state != FACT_UNREADABLE)
			part.host.bus_listed = listed;
	}
	/* Beside other GPUs, such a card is there for a screen. */
	for (size_t i = 0, count = part.gpus.count ? 0 : radeons.count; i < count; i++)
		add_gpu(root, radeons.members[i], fact_of(VENDOR_AMD), &part);
	if (key && !recalled && fact_true(part.host.bus_listed))
		store_write_facts(reader->source->config->state_dir, BUS_CACHE, key, &part);
	find_amdgpu(root, &part);
	reader_send(reader, &part);
	json_decref(key);
	LIST_FREE(&names);
}

static void bus_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	fact_missed(&reader->source->facts->host.bus_listed);
	facts_note(reader->source->facts, "PCI bus: %s", trouble->why.text);
}

struct reader pci_bus_reader(void)
{
	return (struct reader){ .name = "pci-bus", .read = read_bus, .missed = bus_missed };
}
