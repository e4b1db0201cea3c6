/* How a survey changes the state. This runs under the lock, and does no I/O. Private to enforce/.
 */
#pragma once

#include "enforce/enforce.h"

struct observation {
	const struct setup *setup;
	const struct state *earlier;   /* as it was before the survey and `node` were read */
	const struct slurm_node *node; /* may be not known */
	bool health_run;
	bool unscheduled;
	const struct probe_result *probe; /* may be NULL */
	struct outcome *outcome; /* has the survey, and receives the verdicts and any events */
};

/* Judge the survey against the state, and record the result. A callback for store_update. */
void remember_survey(struct state *state, void *observation);

/* Add the active faults that `findings` do not show, such as an Xid of an earlier run. */
void remember_add_standing(const struct state *state, struct findings *findings);
