/* sbatch --requeue=expedite, of Slurm 25.11 and later. */
#pragma once

#include "cluster/slurm.h"

/* Whether the job was submitted so and has failed, so that its epilogs decide if it restarts. Slurm
 * shows it as EXPEDITING only after them. False too if that cannot be told. */
bool slurm_job_awaits_expediting(const struct slurm *slurm, int64_t id);
