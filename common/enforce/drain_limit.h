/* Draining a degraded node within the cluster-wide limit. Private to enforce/. */
#pragma once

#include "cluster/slurm.h"

struct drain_count {
	int64_t limit;
	int64_t ahead; /* degraded drains that have precedence over this node's */
};

/* Nodes that fail together would all count, and then all drain. So each waits a random moment,
 * and counts before it drains ... */
int drain_limit_count_before(const struct slurm *slurm, struct drain_count *count,
			     struct error *err);

/* ... and counts again once every drain of the same second has landed. If too many are then ahead
 * of it, by time and name, it must withdraw. */
int drain_limit_count_after(const struct slurm *slurm, struct drain_count *count,
			    struct error *err);
