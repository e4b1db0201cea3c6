/* A program that really wedges GPUs drains node after node, so it is stopped. Nodes have no other
 * memory in common than their reasons, and each names there the job that had the GPU. Private to
 * enforce/. */
#pragma once

#include "cluster/slurm.h"
#include "enforce/outcome.h"
#include "model/job.h"

/* Fill in outcome->wedge if a fault of `state` is the same as has followed enough runs of one
 * user's jobs. That is a fault among the outcome's findings, or one that came with `job`, which may
 * be NULL. It calls Slurm only if there is such a fault. */
void wedge_recognise(const struct slurm *slurm, const struct state *state, const struct job *job,
		     struct outcome *outcome);

/* If it has: hold the user's waiting GPU jobs, and tell them and the admin. */
void wedge_stop_user(const struct slurm *slurm, const struct job *job, struct outcome *outcome);
