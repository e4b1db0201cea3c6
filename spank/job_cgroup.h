/* Stepping out of a job's cgroup. slurmstepd lives under the job's memory limit, and a job can fill
 * that with pages that cannot be reclaimed. Whatever then asks for memory, even to open a file or
 * to fork, has the kernel kill slurmstepd, and the job never ends. This needs only libc. */
#pragma once

#include "base/error.h"

/* Open what job_cgroup_leave will need, while there is memory for that. */
void job_cgroup_prepare(void);

/* Close it again, in a process that is to become the user's. */
void job_cgroup_forget(void);

/* Move the process that prepared, and the caller, to where Slurm keeps a slurmstepd that has no
 * job. Nothing is charged to the job for that. Succeeds too if they are in no job's cgroup. */
int job_cgroup_leave(struct error *err);

/* After job_cgroup_leave: raise the job's limit by enough to start a small program under it. */
void job_cgroup_make_room(void);

/* Undo job_cgroup_leave, even one that failed. */
int job_cgroup_return(struct error *err);
