/* Asking Slurm about a job, and acting on one. */
#pragma once

#include "cluster/slurm.h"
#include "parse/job_gres.h"

#define JOB_COMMENT_SIZE 4096

/* None of it is a user's text. */
struct slurm_job {
	int64_t id;
	/* "12", or "10_2" for a task of an array. One task has the array's own id, and by that id
	 * scontrol would act on them all. */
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

/* Fails for srun and salloc jobs, and for --no-requeue. */
int slurm_requeue(const struct slurm *slurm, const struct slurm_job *job, struct error *err);

/* Reaches the terminal of an srun or salloc; Slurm drops it for a batch job. */
int slurm_notify(const struct slurm *slurm, int64_t id, const char *text, struct error *err);

/* Append to the AdminComment of a job that has not ended, unless it says so already. Fails
 * for a comment that could come to harm. */
int slurm_add_comment(const struct slurm *slurm, const struct slurm_job *job, const char *text,
		      struct error *err);

/* Run `gpu-nhc job ID --step` once on each node of a running job of this user's, beside its other
 * steps. `config_file` may be NULL. */
int slurm_look_into_job(const struct slurm *slurm, const struct slurm_job *job, const char *program,
			const char *config_file, void (*on_line)(void *context, char *line),
			void *context, struct error *err);
