/* The PCIe tree, as far as it leads to GPUs and NICs. */
#pragma once

#include "model/facts.h"

/* Work out facts->hops from the devices' routes. What has been read of a hop stays. */
void routes_plan(struct facts *facts);

/* The link whose lower end is `hop`, with nothing read yet. */
struct link routes_link_above(const struct hop *hop);

/* How many bridges, from the root port down, the two routes share. */
size_t routes_shared(const struct pci_set *a, const struct pci_set *b);

/* Whether both are functions of one card. */
bool routes_same_card(struct pci_address a, struct pci_address b);
