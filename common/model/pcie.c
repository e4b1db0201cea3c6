#include "model/pcie.h"

#include <stddef.h>

#include "base/macros.h"

bool pci_class_may_compute(unsigned int class)
{
	return class >> 8 == PCI_CLASS_VGA >> 8 || class >> 8 == PCI_CLASS_ACCELERATOR >> 8;
}

bool pci_class_is_network(unsigned int class)
{
	return class >> 8 == PCI_CLASS_ETHERNET >> 8;
}

enum fabric_role pci_fabric_role(struct pci_identity identity)
{
	static const struct {
		unsigned int vendor;
		struct pci_range devices;
		enum fabric_role role;
	} nics[] = {
		{ PCI_VENDOR_MELLANOX, { PCI_ANY_DEVICE }, FABRIC_ROLE_OPTIONAL },
		{ PCI_VENDOR_AMAZON, { 0xefa0, 0xefaf }, FABRIC_ROLE_ONLY },   /* EFA */
		{ PCI_VENDOR_CRAY, { PCI_ANY_DEVICE }, FABRIC_ROLE_ONLY },     /* Cassini */
		{ PCI_VENDOR_HPE, { 0x0371, 0x0372 }, FABRIC_ROLE_ONLY },      /* Cassini 2 */
		{ PCI_VENDOR_INTEL, { 0x24f0, 0x24f1 }, FABRIC_ROLE_ONLY },    /* Omni-Path */
		{ PCI_VENDOR_CORNELIS, { PCI_ANY_DEVICE }, FABRIC_ROLE_ONLY }, /* likewise */
	};

	if (identity.class == PCI_CLASS_INFINIBAND)
		return FABRIC_ROLE_ONLY;
	for (size_t i = 0; pci_class_is_network(identity.class) && i < ARRAY_SIZE(nics); i++)
		if (nics[i].vendor == identity.vendor &&
		    pci_range_has(nics[i].devices, identity.device))
			return nics[i].role;
	return FABRIC_ROLE_NONE;
}

struct fact pcie_speed_mts(int64_t generation)
{
	static const int64_t mts[] = { 2500, 5000, 8000, 16000, 32000, 64000, 128000 };

	if (generation < 1 || generation > (int64_t)ARRAY_SIZE(mts))
		return fact_absent();
	return fact_of(mts[generation - 1]);
}
