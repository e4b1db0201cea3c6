/* Keeping drains, probes and reboots within a limit, among the nodes of one kind. Private to
 * enforce/. */
#pragma once

#include "cluster/slurm.h"

enum drain_kind {
	DRAINS_DEGRADED,  /* within drain.limit */
	DRAINS_PROBING,   /* within probe.at_once */
	DRAINS_REBOOTING, /* within drain.reboot_limit */
};

struct drain_count {
	struct drain_census census; /* without its time */
	int64_t limit;
	bool shared_cause; /* another node was drained for the same fault at about the same time */
	bool may_go;       /* there is room, and it is this node's turn */
};

/* Slurm has no lock, and nodes that fail together would all count, and then all drain. So they go
 * in rounds: first as many as there is room for, and then twice as many each time, for as long as
 * too few of them have turned out to be failing. `last` is the node's last count, or NULL. */
int drain_limit_await_turn(const struct slurm *slurm, enum drain_kind kind,
			   const struct drain_census *last, struct drain_count *count,
			   struct error *err);

/* Count again once every drain of the same second has landed. If too many are then ahead of this
 * node's, by time and name, it must withdraw. This leaves it the time to do so. */
int drain_limit_count_after(const struct slurm *slurm, enum drain_kind kind,
			    struct drain_count *count, struct error *err);
