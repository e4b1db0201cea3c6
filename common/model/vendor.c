#include "model/vendor.h"

#include <stddef.h>

#include "base/macros.h"

const char *const vendor_names[] = { "nvidia", "amd", "intel", "habana", NULL };

static const struct vendor vendors[VENDOR_COUNT] = {
	[VENDOR_NVIDIA] = {
		.name = "nvidia",
		.pci_vendor = PCI_VENDOR_NVIDIA,
		.gpus = { { PCI_ANY_DEVICE } },
		.drivers = "nvidia",
		.device_file = "/dev/nvidia",
		.autodetect = "nvml",
		.gres_advice = "for the node's N + 1 GPUs: Name=gpu File=/dev/nvidia[0-N]",
		.visible_variable = "CUDA_VISIBLE_DEVICES",
		.visible_by_uuid = true,
		.has_library = true,
		.runs_cuda = true,
		.has_pstates = true,
	},
	[VENDOR_AMD] = {
		.name = "amd",
		.pci_vendor = PCI_VENDOR_AMD,
		.gpus = { { PCI_ANY_DEVICE } },
		.card_bridges = { PCI_ANY_DEVICE },
		.drivers = "amdgpu",
		.device_file = "/dev/dri/renderD",
		.autodetect = "rsmi",
		.gres_advice = "for each GPU: AutoDetect=off Name=gpu File=/dev/dri/renderDN",
		.visible_variable = "ROCR_VISIBLE_DEVICES",
		.retires_pages_live = true,
		.partitions_as_functions = true,
		.detection_order_varies = true,
		.has_integrated_graphics = true,
	},
	[VENDOR_INTEL] = {
		.name = "intel",
		.pci_vendor = PCI_VENDOR_INTEL,
		.gpus = { { 0x0b69, 0x0b69 }, { 0x0b6e, 0x0b6e }, { 0x0bd4, 0x0bdb }, { 0x0be0, 0x0be5 } },
		.card_bridges = { 0x0bdd, 0x0bdf },
		.drivers = "i915 xe",
		.device_file = "/dev/dri/renderD",
		.autodetect = "oneapi",
		.gres_advice = "for each GPU: AutoDetect=off Name=gpu File=/dev/dri/renderDN",
		.detection_order_varies = true,
		.has_integrated_graphics = true,
		.tiles_may_count = true,
		.keeps_link_speed = true,
		.has_internal_link = true,
	},
	[VENDOR_HABANA] = {
		.name = "habana",
		.pci_vendor = PCI_VENDOR_HABANA,
		.gpus = { { PCI_ANY_DEVICE } },
		.drivers = "habanalabs",
		.device_file = "/dev/accel/accel",
		.autodetect = "",
		.gres_advice = "for the node's N + 1 cards: Name=gpu File=/dev/accel/accel[0-N]",
		.keeps_link_speed = true,
	},
};

static const struct vendor unknown = {
	.name = "unknown",
	.drivers = "",
	.device_file = "",
	.autodetect = "",
	.gres_advice = "for each GPU: AutoDetect=off Name=gpu File=DEVICE",
};

const struct vendor *vendor_of(struct fact id)
{
	return fact_measured(id) ? &vendors[id.value] : &unknown;
}

struct fact vendor_with_pci_id(unsigned int pci_vendor)
{
	for (int64_t id = 0; id < VENDOR_COUNT; id++)
		if (vendors[id].pci_vendor == pci_vendor)
			return fact_of(id);
	return fact_absent();
}

struct fact vendor_of_gpu(struct pci_identity identity)
{
	const struct fact id = vendor_with_pci_id(identity.vendor);

	if (!pci_class_may_compute(identity.class) ||
	    (identity.class == PCI_CLASS_VGA && vendor_of(id)->has_integrated_graphics))
		return fact_absent();
	for (size_t i = 0; i < ARRAY_SIZE(unknown.gpus); i++)
		if (pci_range_has(vendor_of(id)->gpus[i], identity.device))
			return id;
	return fact_absent();
}

bool vendor_has_card_bridge(struct pci_identity identity)
{
	return pci_range_has(vendor_of(vendor_with_pci_id(identity.vendor))->card_bridges,
			     identity.device);
}

struct fact vendor_from_amd_flag(bool is_amd)
{
	return fact_of(is_amd ? VENDOR_AMD : VENDOR_NVIDIA);
}
