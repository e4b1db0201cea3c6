/* What is fixed about PCI Express. */
#pragma once

#include "model/fact.h"

#define PCIE_WIDEST_LINK 32

/* The drivers that keep a device for a virtual machine. */
#define PASSTHROUGH_DRIVERS "vfio-pci pci-stub"

enum pci_vendor {
	PCI_VENDOR_AMD = 0x1002,
	PCI_VENDOR_NVIDIA = 0x10de,
	PCI_VENDOR_MELLANOX = 0x15b3,
	PCI_VENDOR_CRAY = 0x17db,
	PCI_VENDOR_AMAZON = 0x1d0f,
	PCI_VENDOR_INTEL = 0x8086,
	PCI_VENDOR_HPE = 0x1590,
	PCI_VENDOR_HABANA = 0x1da3,
	PCI_VENDOR_CORNELIS = 0x434e,
};

/* The base class and the subclass. */
enum pci_class {
	PCI_CLASS_ETHERNET = 0x0200,
	PCI_CLASS_INFINIBAND = 0x0207,
	PCI_CLASS_VGA = 0x0300,
	PCI_CLASS_3D = 0x0302,
	PCI_CLASS_BRIDGE = 0x0604,
	PCI_CLASS_OTHER_BRIDGE = 0x0680, /* an NVSwitch */
	PCI_CLASS_ACCELERATOR = 0x1200,
};

struct pci_identity {
	unsigned int class;
	unsigned int vendor;
	unsigned int device;
};

bool pci_class_may_compute(unsigned int class);

/* Device ids, both ends included. A zeroed range holds none that a device has. */
struct pci_range {
	unsigned int first;
	unsigned int last;
};

#define PCI_ANY_DEVICE 0, 0xffff

static inline bool pci_range_has(struct pci_range range, unsigned int device)
{
	return range.last && device >= range.first && device <= range.last;
}

bool pci_class_is_network(unsigned int class);

/* What the ids alone show of a device's part in the fabric. */
enum fabric_role {
	FABRIC_ROLE_NONE,
	FABRIC_ROLE_OPTIONAL, /* an Ethernet NIC whose RDMA may be switched off */
	FABRIC_ROLE_ONLY,     /* of no use without a port in the fabric */
};

enum fabric_role pci_fabric_role(struct pci_identity identity);

/* A generation's speed in MT/s; absent if there is no such generation. */
struct fact pcie_speed_mts(int64_t generation);
