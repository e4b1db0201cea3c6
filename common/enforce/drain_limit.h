/* Draining a node within a cluster-wide limit. Private to enforce/. */
#pragma once

#include "cluster/slurm.h"

enum drain_kind {
	DRAINS_DEGRADED, /* within drain.limit */
	DRAINS_PROBING,  /* within probe.at_once */
};

struct drain_count {
	int64_t nodes; /* of the cluster */
	int64_t limit;
	int64_t ahead; /* drains of the kind that have precedence over this node's */
};

/* Nodes that fail together would all count, and then all drain. So each waits a random moment,
 * and counts before it drains ... */
int drain_limit_count_before(const struct slurm *slurm, enum drain_kind kind,
			     struct drain_count *count, struct error *err);

/* ... and counts again once every drain of the same second has landed. If too many are then ahead
 * of it, by time and name, it must withdraw. */
int drain_limit_count_after(const struct slurm *slurm, enum drain_kind kind,
			    struct drain_count *count, struct error *err);
