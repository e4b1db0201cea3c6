/* Asking Slurm about a job, and acting on one. */
#pragma once

#include "cluster/slurm.h"
#include "parse/job_gres.h"

#define JOB_COMMENT_SIZE 4096

/* None of it is a user's text. */
struct slurm_job {
	int64_t id;
	/* "12", "12+1" for a component, or "10_2" for a task of an array. One task has the array's
	 * own id, and by that id scontrol would act on them all. */
	char address[64];
	char state[48];
	int64_t uid;
	struct fact restarts; /* the accounting does not tell */
	int64_t node_count;
	char nodes[1024];
	char resources[256];
	char comment[JOB_COMMENT_SIZE]; /* AdminComment, byte for byte */
	bool comment_is_cut;
};

bool slurm_job_is_heterogeneous(const struct slurm_job *job);

/* `name` is an id or an address. err->code is ESRCH if Slurm answers, and knows no such job. */
int slurm_read_job(const struct slurm *slurm, const char *name, struct slurm_job *job,
		   struct error *err);
int slurm_read_job_by_id(const struct slurm *slurm, int64_t id, struct slurm_job *job,
			 struct error *err);

/* Likewise from the accounting, which remembers a job when the controller has forgotten it. */
int slurm_recall_job(const struct slurm *slurm, const char *name, struct slurm_job *job,
		     struct error *err);

/* The GPUs that a running job has on this node; or, from a Slurm that cannot print JSON, those of
 * all the node's jobs. The caller frees `gres` whatever the result. */
int slurm_read_job_gres(const struct slurm *slurm, int64_t id, struct job_gres *gres,
			struct error *err);

/* What squeue does not tell in every release. The job's owner can forge it, through its name. */
struct slurm_batch {
	bool has_script;
	bool may_requeue;
	bool is_cron;          /* from scrontab */
	char output[PATH_MAX]; /* where its errors go; empty for srun and salloc, or if in doubt */
};

int slurm_read_batch(const struct slurm *slurm, const struct slurm_job *job,
		     struct slurm_batch *batch, struct error *err);

/* The job itself or, of a heterogeneous job, the first component. That has the batch script, and
 * stands for them all in a requeue. */
int slurm_read_leader(const struct slurm *slurm, int64_t id, struct slurm_job *job,
		      struct error *err);

/* err->code is EPERM for a job that may not be requeued, as with srun, salloc or --no-requeue; and
 * EALREADY if it is back in the queue, as when another of its nodes was quicker. */
int slurm_requeue(const struct slurm *slurm, const struct slurm_job *job, struct error *err);

/* These too take a leader, and reach all its components. err->code is EALREADY if it has ended. */
int slurm_cancel_job(const struct slurm *slurm, const struct slurm_job *job, struct error *err);
int slurm_signal(const struct slurm *slurm, const struct slurm_job *job, const char *signal,
		 bool has_script, struct error *err);

/* Whether a job that is completing has failed, as against being cancelled or running out of time.
 */
bool slurm_job_has_failed(const struct slurm *slurm, const struct slurm_job *job);

/* Reaches the terminal of an srun or salloc, and the output of a batch job whose script runs. */
int slurm_notify(const struct slurm *slurm, int64_t id, const char *text, struct error *err);

/* Not if its AdminComment is long, has several lines or is JSON. */
bool slurm_job_takes_remarks(const struct slurm_job *job);

/* Append to the AdminComment of a job that has not ended, unless it says so already. Fails
 * for a comment that could come to harm. */
int slurm_add_comment(const struct slurm *slurm, const struct slurm_job *job, const char *text,
		      struct error *err);

/* Run `gpu-nhc job ID --step` once on each node of a running job, beside its other steps, and as
 * its owner. `config_file` may be NULL. */
int slurm_look_into_job(const struct slurm *slurm, const struct slurm_job *job, const char *program,
			const char *config_file, void (*on_line)(void *context, char *line),
			void *context, struct error *err);
