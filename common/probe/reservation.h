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
	BASIS_PROLOG, /* idle and in service, and the prolog of any job ends the load */
};

extern const char *const basis_names[];

/* An automatic test ignores any allocation, and accepts only one basis. */
enum reservation_kind {
	RESERVE_TYPED,   /* any but BASIS_PROLOG */
	RESERVE_DRAINED, /* BASIS_DRAINED alone */
	RESERVE_HOLD,    /* BASIS_HELD, within probe.at_once */
	RESERVE_PROLOG,  /* BASIS_PROLOG, which the caller has the evidence for */
};

struct reservation {
	const struct setup *setup;
	enum basis basis;
	int lock_fd; /* -1 for a user who cannot write the state, and so can only report */
	int64_t job;
	struct slurm_node node; /* as it was after the lock was taken, and before any hold */
};

/* err->code is EBUSY if another probe runs. Call reservation_leave whatever the result. */
int reservation_enter(struct reservation *reservation, const struct setup *setup, const char *probe,
		      enum reservation_kind kind, struct error *err);

/* Whether the basis still holds: an admin may have resumed the node. */
int reservation_confirm(const struct reservation *reservation, struct error *err);

/* Release any hold. Returns 1 if that undrained the node. */
int reservation_leave(struct reservation *reservation, struct error *err);

/* For the supervisor of a probe that was killed. */
void reservation_clean_up(const struct setup *setup);
