/* The right to load this node: never beside a job. */
#pragma once

#include "cluster/slurm.h"
#include "survey/setup.h"

enum basis {
	BASIS_NONE,
	BASIS_NO_SLURM,
	BASIS_ALLOCATION, /* the node's only job is ours, and has all of its GPUs */
	BASIS_DRAINED,    /* idle and out of service already, by anyone */
	BASIS_HELD,
};

extern const char *const basis_names[];

struct reservation {
	const struct setup *setup;
	enum basis basis;
	int lock_fd; /* -1 for a user who cannot write the state, and so can only report */
	int64_t job;
};

/* A `scheduled` probe ignores any allocation, and keeps to probe.at_once. Call reservation_leave
 * whatever the result. */
int reservation_enter(struct reservation *reservation, const struct setup *setup, const char *probe,
		      bool scheduled, struct error *err);

/* Whether the basis still holds: an admin may have resumed the node. */
int reservation_confirm(const struct reservation *reservation, struct error *err);

/* Release any hold. Returns 1 if that undrained the node. */
int reservation_leave(struct reservation *reservation, struct error *err);

/* For the supervisor of a probe that was killed. */
void reservation_clean_up(const struct setup *setup);
