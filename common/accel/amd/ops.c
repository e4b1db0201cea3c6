/* AMD's GPUs: read from amdgpu's and KFD's files, or else by amd-smi. */
#include <string.h>

#include "accel/amd/amdgpu.h"
#include "accel/amd/kfd.h"
#include "accel/ops.h"
#include "base/text.h"
#include "read/pci_sysfs.h"

/* Only amdgpu makes this folder. */
static bool recognises(const struct sysroot *root, struct pci_address pci)
{
	return sysroot_has(root, PCI_DEVICE "/ras", pci_format(pci).text);
}

/* A processor's own graphics have no memory chips. */
static bool is_card(const struct sysroot *root, struct pci_address pci)
{
	return sysroot_has(root, PCI_DEVICE "/mem_info_vram_vendor", pci_format(pci).text);
}

static bool is_radeon(const struct sysroot *root, struct pci_address pci)
{
	unsigned int class = 0;

	return pci_sysfs_id(root, pci, "class", &class) && class >> 8 == PCI_CLASS_VGA;
}

/* In a partial snapshot, a GPU without a driver link may well have had a driver. */
static void describe_listed(const struct sysroot *root, struct facts *part)
{
	bool any_amd = false;
	bool any_linked = false;

	LIST_EACH (gpu, &part->gpus) {
		any_amd |= fact_is(gpu->vendor, VENDOR_AMD);
		any_linked |= strcmp(gpu->kernel_driver, "amdgpu") == 0;
	}
	if (!any_amd && part->gpus.count)
		return;

	const bool loaded = kfd_list_gpus(root, part) || any_linked;

	LIST_EACH (gpu, &part->gpus) {
		if (!fact_is(gpu->vendor, VENDOR_AMD))
			continue;
		gpu->driver_loaded = loaded;
		gpu->narrows_when_idle = is_radeon(root, gpu->pci);
		if (strcmp(gpu->kernel_driver, "amdgpu") == 0 || gpu->kfd_nodes.count)
			gpu->bound = fact_of(true);
		else if (!gpu->kernel_driver[0] &&
			 (any_linked || sysroot_has(root, "sys/bus/pci/drivers")) &&
			 !recognises(root, gpu->pci))
			gpu->bound = fact_of(false);
	}
}

static bool lacks_ras_files(const struct gpu *gpu)
{
	for (size_t i = 0; i < gpu->health.counters.count; i++)
		if (text_after(gpu->health.counters.items[i].name, "amd_ue"))
			return false;
	return fact_is(gpu->vendor, VENDOR_AMD) && !gpu->out_of_scope && fact_true(gpu->bound) &&
	       fact_is(gpu->health.access, ACCESS_OK);
}

static void name_tools(const struct facts *facts, struct words *entries)
{
	bool any = false;

	LIST_EACH (gpu, &facts->gpus)
		any |= lacks_ras_files(gpu);
	if (any)
		words_split(entries,
			    "amd_smi_static amd_smi_metric amd_smi_bad_pages amd_smi_process", " ");
}

/* ROCm numbers GPUs, and their partitions, in the order of their KFD nodes. */
static void name_visible(const struct facts *facts, const struct gpu *gpu, struct words *names)
{
	const long own = strtol(gpu->kfd_nodes.items[0].name, NULL, 10);
	size_t before = 0;

	LIST_EACH (other, &facts->gpus)
		for (size_t i = 0; i < other->kfd_nodes.count; i++)
			before += strtol(other->kfd_nodes.items[i].name, NULL, 10) < own;
	words_add(names, "%zu", before);
}

const struct accel_ops amd_ops = {
	.recognises = recognises,
	.is_card = is_card,
	.describe_listed = describe_listed,
	.read_gpu = amdgpu_read,
	.name_tools = name_tools,
	.name_visible = name_visible,
	.sample = amdgpu_sample,
};
