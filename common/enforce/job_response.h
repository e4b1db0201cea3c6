/* Carrying out a job's --gpu-fault. Private to enforce/. */
#pragma once

#include "cluster/job.h"
#include "policy/hit.h"
#include "state/history.h"

/* A job that was hit, as its record and Slurm show it. */
struct victim {
	const struct slurm *slurm;
	const struct job_record *record;
	struct slurm_job own;
	struct slurm_job leader; /* `own` again, unless that is a later component */
	struct slurm_batch batch;
};

/* Fill in `own` and `leader`. err->code is ESRCH if Slurm no longer knows the job. */
int victim_read(struct victim *victim, struct error *err);

/* Whether Slurm is still at the try that the record is of. */
bool victim_is_same_try(const struct victim *victim);

/* Needs `batch`. */
enum obstacle victim_obstacle(const struct victim *victim);

/* Add a remark to the AdminComment of the leader, where its user will look. Errors are logged. */
void victim_remark(struct victim *victim, const char *remark);

/* Append an event that names the job and the device of `hit`, and log it. */
void victim_add_event(const struct victim *victim, const struct incident *hit, const char *kind,
		      const char *what, struct events *events);

/* Requeue, cancel or signal the job, unless another of its nodes has. Returns false if Slurm did
 * not answer, and a later run is to try again. */
bool victim_respond(struct victim *victim, const struct incident *hit, struct events *events);
