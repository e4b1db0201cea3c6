/* Running one of Slurm's clients. Private to cluster/. */
#pragma once

#include "cluster/slurm.h"

struct call {
	void (*on_line)(void *context, char *line); /* may be NULL */
	void *context;
	int64_t limit_ms;     /* 0 for that of a call to the controller */
	uid_t run_as;         /* 0 for ourselves */
	int output_limit_mib; /* 0 for the usual one */
	char last_line[MESSAGE_SIZE];
};

/* Fails for any exit status but 0. */
int slurm_call(const struct slurm *slurm, const char *entry, const char *const *argv,
	       struct call call, struct error *err);
