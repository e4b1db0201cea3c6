/* What several readers ask sysfs of a PCI function. */
#pragma once

#include "base/sysroot.h"
#include "model/facts.h"

#define PCI_DEVICES "sys/bus/pci/devices"
#define PCI_DEVICE PCI_DEVICES "/%s"

/* The bridges above it, from the root port down. */
struct pci_set pci_sysfs_route(const struct sysroot *root, struct pci_address pci);

/* A file like "0x15b3". Returns false with errno set if it cannot be read. */
bool pci_sysfs_id(const struct sysroot *root, struct pci_address pci, const char *file,
		  unsigned int *id);

/* The PCI function behind the `device` link of a class's entry; unknown for any other device. */
struct pci_address pci_sysfs_owner(const struct sysroot *root, const char *class, const char *name);

/* Whether it is a virtual function that Hyper-V lends a guest to speed up a synthetic interface.
 * The host takes it away at will, and the interface goes on without it. */
bool pci_sysfs_is_accelerated_vf(const struct sysroot *root, struct pci_address pci);

bool pci_sysfs_is_at_or_below(const struct sysroot *root, struct pci_address pci,
			      struct pci_address port);

/* Whether its class is that of a GPU, an NVSwitch or a NIC, or cannot be read. A BMC's screen is
 * of the class VGA, so a GPU of that class is not known by this alone. */
bool pci_sysfs_may_carry_jobs(const struct sysroot *root, struct pci_address pci);
