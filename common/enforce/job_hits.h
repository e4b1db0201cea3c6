/* Telling a job, its record and the admin that one of its devices has broken, and then doing what
 * the job asked for. Private to enforce/. */
#pragma once

#include "cluster/slurm.h"
#include "enforce/outcome.h"

/* For each job that runs on the node, once the run has acted on the node. Slurm is called only for
 * a hit that has not been dealt with. `except` may be NULL. */
void job_hits_attend(const struct slurm *slurm, const struct state *state, bool node_is_out,
		     const struct job *except, struct outcome *outcome);

struct job_ending {
	bool exited_with_zero;
	bool restarts_anyway; /* through Slurm's expedited requeue */
};

/* The same in a job's epilog, with its closed record, for what no earlier run has dealt with. */
void job_hits_attend_ended(const struct slurm *slurm, const struct job_record *record,
			   struct job_ending ending, struct outcome *outcome);
