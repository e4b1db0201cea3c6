/* Starting the worker from inside slurmstepd. base/child.h does not serve here: it takes over
 * SIGCHLD and aborts without memory, and this process is Slurm's. */
#pragma once

#include "config/plugin_arguments.h"

struct launch {
	struct plugin_arguments arguments;
	const char *hook;
	const char *const *environment; /* NULL-terminated */
	void (*on_line)(const char *line);
};

/* Run the worker, and wait no longer than the timeout. Returns 0, WORKER_REFUSES_JOB or -1. */
int launch_worker(const struct launch *launch, struct error *err);

/* The same from a step's slurmstepd, whose descendants may get every signal that is meant for the
 * job. This worker is none of them. Returns 0 or -1. */
int launch_detached_worker(const struct launch *launch, struct error *err);
