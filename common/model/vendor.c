#include "model/vendor.h"

#include <stddef.h>

const char *const vendor_names[] = { "nvidia", "amd", NULL };

static const struct vendor vendors[VENDOR_COUNT] = {
	[VENDOR_NVIDIA] = {
		.name = "nvidia",
		.pci_vendor = PCI_VENDOR_NVIDIA,
		.drivers = "nvidia",
		.device_file = "/dev/nvidia",
		.autodetect = "nvml",
		.gres_advice = "for the node's N + 1 GPUs: Name=gpu File=/dev/nvidia[0-N]",
		.visible_variable = "CUDA_VISIBLE_DEVICES",
		.visible_by_uuid = true,
		.has_library = true,
		.runs_cuda = true,
	},
	[VENDOR_AMD] = {
		.name = "amd",
		.pci_vendor = PCI_VENDOR_AMD,
		.drivers = "amdgpu",
		.device_file = "/dev/dri/renderD",
		.autodetect = "rsmi",
		.gres_advice = "for each GPU: AutoDetect=off Name=gpu File=/dev/dri/renderDN",
		.visible_variable = "ROCR_VISIBLE_DEVICES",
		.retires_pages_live = true,
		.partitions_as_functions = true,
		.detection_order_varies = true,
		.has_integrated_graphics = true,
		.bridges_on_cards = true,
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
	return id;
}
