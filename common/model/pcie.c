#include "model/pcie.h"

#include "base/macros.h"

#define EFA_DEVICES 0xefa0U

bool pci_class_may_compute(unsigned int class)
{
	return class >> 8 == PCI_CLASS_VGA >> 8 || class >> 8 == PCI_CLASS_ACCELERATOR >> 8;
}

bool pci_is_fabric_nic(struct pci_identity identity)
{
	if (identity.class >> 8 != PCI_CLASS_ETHERNET >> 8)
		return false;
	return identity.class == PCI_CLASS_INFINIBAND || identity.vendor == PCI_VENDOR_MELLANOX ||
	       identity.vendor == PCI_VENDOR_CRAY ||
	       (identity.vendor == PCI_VENDOR_AMAZON && (identity.device & ~0xfU) == EFA_DEVICES);
}

struct fact pcie_speed_mts(int64_t generation)
{
	static const int64_t mts[] = { 2500, 5000, 8000, 16000, 32000, 64000, 128000 };

	if (generation < 1 || generation > (int64_t)ARRAY_SIZE(mts))
		return fact_absent();
	return fact_of(mts[generation - 1]);
}
