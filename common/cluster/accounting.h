/* Writing to Slurm's accounting, which alone takes a comment for a job that has ended. */
#pragma once

#include "cluster/job.h"

/* Append to the AdminComment that sacct shows for the job's last try. This waits a moment for the
 * controller's own record of the job's end, which would otherwise replace it. Fails without a
 * slurmdbd that the node can reach, and for a comment that could come to harm. */
int slurm_add_late_comment(const struct slurm *slurm, const struct slurm_job *job, const char *text,
			   struct error *err);
