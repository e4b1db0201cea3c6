/* Holding the GPU jobs of one user that have yet to start. */
#pragma once

#include "cluster/job.h"

struct held_jobs {
	size_t count; /* an array is one */
	/* The first few, with their address and their comment. */
	struct {
		LIST_OF(struct slurm_job);
	} first;
};

/* It is a hold that the user can release, and one that is there already is left as it is. Free
 * held->first whatever the result. */
int slurm_hold_gpu_jobs(const struct slurm *slurm, int64_t uid, struct held_jobs *held,
			struct error *err);
