/* How near each GPU is to each NIC. */
#pragma once

#include <hwloc.h>

#include "model/facts.h"

/* Set the NUMA node and the nearest NICs of `gpu`, choosing among the NICs of `facts`.
 * `topology` must have been loaded with its I/O objects. */
void topology_place_gpu(hwloc_topology_t topology, const struct facts *facts, struct gpu *gpu);

/* For a child, before it starts hwloc. Replaces its environment. */
void topology_quieten_hwloc(void);
