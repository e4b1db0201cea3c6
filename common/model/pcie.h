/* What is fixed about PCI Express. */
#pragma once

#include "model/fact.h"

#define PCIE_WIDEST_LINK 32

enum pci_vendor {
	PCI_VENDOR_AMD = 0x1002,
	PCI_VENDOR_NVIDIA = 0x10de,
	PCI_VENDOR_MELLANOX = 0x15b3,
	PCI_VENDOR_CRAY = 0x17db,
	PCI_VENDOR_AMAZON = 0x1d0f,
	PCI_VENDOR_INTEL = 0x8086,
};

/* The base class and the subclass. */
enum pci_class {
	PCI_CLASS_ETHERNET = 0x0200,
	PCI_CLASS_INFINIBAND = 0x0207,
	PCI_CLASS_VGA = 0x0300,
	PCI_CLASS_3D = 0x0302,
	PCI_CLASS_ACCELERATOR = 0x1200,
};

struct pci_identity {
	unsigned int class;
	unsigned int vendor;
	unsigned int device;
};

bool pci_class_may_compute(unsigned int class);

/* Whether the ids alone show it to be a NIC for RDMA: InfiniBand, ConnectX, Slingshot or EFA. */
bool pci_is_fabric_nic(struct pci_identity identity);

/* A generation's speed in MT/s; absent if there is no such generation. */
struct fact pcie_speed_mts(int64_t generation);
