/* How a run changes the state. These run under the lock, and do no I/O. Private to enforce/. */
#pragma once

#include "enforce/enforce.h"

struct observation {
	const struct setup *setup;
	const struct survey *survey;
	const struct state *earlier;   /* as it was before `node` was read */
	const struct slurm_node *node; /* may be not known */
	bool health_run;
	struct findings *findings; /* receives the verdicts */
};

/* Judge the survey against the state, and record the result. A callback for store_update. */
void remember_survey(struct state *state, void *observation);

/* What became of the node's drain after we acted. */
struct settlement {
	const struct faults *faults; /* the ones that we acted on */
	const char *reason;          /* ours, as read back from Slurm; else NULL */
	bool lifted;                 /* we have undrained the node */
	bool prolog_error_expected;
	struct fact refused_at_s; /* see struct drain_record */
};

/* A callback for store_update. */
void remember_settlement(struct state *state, void *settlement);

/* Add the faults that stand but that `findings` do not show, such as an Xid of an earlier run. */
void remember_add_standing(const struct state *state, struct findings *findings);
