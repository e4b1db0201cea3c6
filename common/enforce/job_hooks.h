/* What happens at each point of a job's life, and what its record keeps of it. */
#pragma once

#include "enforce/enforce.h"

/* Each logs its own errors. Call outcome_free afterwards. `sluid` may be NULL. */
void hook_prolog(struct setup *setup, struct run run, const char *sluid, struct outcome *outcome);

/* Returns whether the epilog is to fail, so that Slurm restarts the job elsewhere. */
bool hook_epilog(struct setup *setup, struct run run, struct outcome *outcome);

/* Passes a line on to the job's standard error. */
typedef void user_teller(const char *line);

/* Tell what the prolog found, if no step has yet; and in the batch step of a `restarted` job, which
 * tries were moved. */
void hook_step_start(const struct setup *setup, int64_t id, bool restarted, user_teller *tell);

/* Tell what explains the failure, if anything does. If that is a broken device of the job's, also
 * drain the node, and do what the job asked for. */
void hook_task_failed(struct setup *setup, int64_t id, user_teller *tell);

/* Bring a running job's record up to now, in memory alone. */
void job_watch(const struct setup *setup, struct job_record *record, struct outcome *outcome);

/* The part of the prolog that needs no config: end any probe's load, and wait until it is gone. */
void hook_make_way(const char *state_dir, int64_t id);
