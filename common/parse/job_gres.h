/* The GPUs that a job has on one node, as the controller tells them. */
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
	bool of_all_jobs;   /* on the node, of which the job is one */
	int64_t whole_gpus; /* their number, which is told even where their indexes are not */
	LIST_OF(struct job_gpu);
};

/* Add the GPUs of a list like "gpu:a100:1(IDX:0),gpu:h100:0(IDX:N/A)". */
void job_gres_parse(struct job_gres *gres, char *items);

/* Add those that `scontrol --json --details show job` lists for job `id` on `node`, if any. */
void job_gres_parse_json(struct job_gres *gres, const char *text, int64_t id, const char *node);
