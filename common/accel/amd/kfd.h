/* amdgpu's compute topology, which has a node for each partition of each GPU. A device cgroup
 * hides nodes, so they never count GPUs. */
#pragma once

#include "base/sysroot.h"
#include "model/facts.h"

/* Give the GPUs their nodes, and add them if the bus is not listed. Returns whether KFD is there.
 */
bool kfd_list_gpus(const struct sysroot *root, struct facts *facts);

/* How many other GPUs of `facts` it has XGMI links to. */
struct fact kfd_count_peers(const struct sysroot *root, const struct facts *facts,
			    const struct gpu *gpu);

/* Returns whether they could be listed. */
struct fact kfd_list_processes(const struct sysroot *root, const struct gpu *gpu,
			       struct tallies *processes);
