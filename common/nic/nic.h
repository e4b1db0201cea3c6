/* Reading the fabric's NICs, of every family. */
#pragma once

#include "read/reader.h"

/* While the bus is listed: add a function of the network class, unless it is none of the host's
 * business. Only its `class` is known. */
void nic_add_adapter(const struct sysroot *root, struct pci_address pci,
		     struct pci_identity identity, struct facts *part);

/* Which ports there are. That is cheap. */
struct reader nic_list_reader(void);

/* The condition of those in scope. That takes firmware commands, which can hang. */
struct reader nic_ports_reader(void);
