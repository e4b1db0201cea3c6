/* A process of the live machine. */
#pragma once

#include <sys/types.h>

#include "model/fact.h"

/* The uids below it are the system's. */
#define FIRST_USER 1000

enum process_fate {
	PROCESS_LIVES,
	PROCESS_EXITING, /* and at work on it; or held up by a tracer that its user can stop */
	PROCESS_STUCK,   /* it has been killed or has begun to exit, and gets no further */
};

struct process {
	pid_t pid;
	pid_t thread; /* one that has not ended, as the first may have */
	int64_t uid;
	int64_t start_ticks;
	char name[16];
	enum process_fate fate;
	bool in_driver; /* asleep in the kernel, where it may hold the lock on its memory */
};

/* Returns false if it has ended. */
bool process_read(pid_t pid, struct process *process);

/* The job that its cgroup names, or else its environment. Either may be a user's invention. Slurm
 * 26.05 names a cgroup by the job's SLUID, which is looked up in the records under `state_dir`. */
struct fact process_claimed_job(const struct process *process, const char *state_dir);

/* Whether it has a file open whose path matches any of these shell patterns. */
bool process_has_open(const struct process *process, const char *globs);

void process_each(void (*visit)(void *context, const struct process *process), void *context);
