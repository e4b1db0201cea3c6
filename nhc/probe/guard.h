/* The right to load this node: never beside a job. */
#pragma once

#include "cluster/slurm.h"
#include "survey/setup.h"

enum ground {
	GROUND_NONE,
	GROUND_NO_SLURM,
	GROUND_ALLOCATION, /* the node's only job is ours, and has all of its GPUs */
	GROUND_DRAINED,    /* idle and out of service already, by anyone */
	GROUND_HELD,
};

extern const char *const ground_names[];

struct guard {
	const struct setup *setup;
	enum ground ground;
	int lock_fd; /* -1 for a user who cannot write the state, and so can only report */
	int64_t job;
};

/* A `scheduled` probe ignores any allocation, and keeps to probe.at_once. Call guard_leave whatever
 * the result. */
int guard_enter(struct guard *guard, const struct setup *setup, const char *probe, bool scheduled,
		struct error *err);

/* Whether the ground still holds: an admin may have resumed the node. */
int guard_confirm(const struct guard *guard, struct error *err);

/* Release any hold. Returns 1 if that undrained the node. */
int guard_leave(struct guard *guard, struct error *err);

/* For the supervisor of a probe that was killed. */
void guard_clean_up(const struct setup *setup);
