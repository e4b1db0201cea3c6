/* The GPUs that a job has on one node, from `scontrol --details show job`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "parse/gres_conf.h"

struct job_gpu {
	int64_t index;
	char type[GRES_TYPE_SIZE]; /* may be empty */
	bool whole;                /* as against a shard or a share of MPS */
};

struct job_gres {
	const char *node;
	/* How many lines claim to be the node's. A job's name or comment can add such lines, but
	 * cannot take Slurm's own away: so a single one is true. */
	size_t lines;
	LIST_OF(struct job_gpu);
};

/* Add the GPUs of a list like "gpu:a100:1(IDX:0),gpu:h100:0(IDX:N/A)". */
void job_gres_parse(struct job_gres *gres, char *items);

void job_gres_line(struct job_gres *gres, char *line);
