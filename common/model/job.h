/* The job that a hook runs for. */
#pragma once

#include "model/check_level.h"
#include "model/finding.h"
#include "model/response.h"

#define USER_NAME_SIZE 64

enum job_stage {
	JOB_STARTING,
	JOB_FAILING, /* one of its tasks has */
	JOB_WATCHED, /* somebody asks how it is doing */
	JOB_ENDED,
};

struct job {
	int64_t id;
	int64_t leader; /* the id of a heterogeneous job's first component; otherwise 0 */
	int64_t uid;
	char user[USER_NAME_SIZE]; /* empty if Slurm did not say */
	int64_t restarts;
	enum check_level level;
	struct response response;
	bool has_gpus;
	bool multi_node;
	/* The moment of its prolog, as a process's start time counts; absent if there was none. */
	struct fact start_ticks;

	/* No record keeps these. */
	enum job_stage stage;
	bool exited_with_zero; /* in its epilog; so it may seem, too, of one that was cancelled */
	const char *gres_indexes; /* SLURM_JOB_GPUS, such as "0,3"; or NULL */
	const char *gpu_uuids; /* CUDA_VISIBLE_DEVICES, which may hold the indexes again; or NULL */
};

static inline struct job_run job_run_of(const struct job *job)
{
	return (struct job_run){ job->leader ? job->leader : job->id, job->restarts, job->uid };
}

/* What a survey found the job to hold. */
struct job_devices {
	struct pci_set gpus;
	struct pci_set nics;      /* nearest to those GPUs */
	char doubt[MESSAGE_SIZE]; /* why it is taken to hold every GPU; empty if they are known */
};
