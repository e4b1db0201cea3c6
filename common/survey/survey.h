/* One pass over a scope, the node or a job's devices: read, check, confirm. */
#pragma once

#include "accel/nvidia/nvml_session.h"
#include "base/deadline.h"
#include "model/job.h"
#include "state/job_record.h"
#include "survey/setup.h"

#define MOST_ASKED 64

struct survey_request {
	const struct job *job;           /* NULL for the whole node */
	const struct job_record *record; /* that the job's prolog made in this boot, or NULL */
	/* Kills a process of an ended job, and says whether it did. NULL to leave them. */
	bool (*end_leftover)(const struct holder *holder);
	bool devices_only; /* of the node: its GPUs and NICs, and not the host */
	bool with_gres_indexes;
	bool with_cuda_ordinals;
	/* Catalogue entries to run as well, as "NAME" or "NAME.ARGUMENT". NULL-terminated, or NULL.
	 */
	const char *const *asked;
	bool may_write_cache;
	bool for_baseline; /* see struct source */
	struct deadline deadline;
	/* How far the deadline may move while the driver starts GPUs; zero for not at all. */
	struct deadline latest;
	/* To keep the GPUs open after the survey, until survey_close_sessions; or NULL. */
	struct nvml_sessions *sessions;
};

struct survey {
	struct facts facts;
	struct job_devices job_devices;
	struct pci_set held_in_part; /* the GPUs of which the job is known to have only a share */
	struct facts job_log;  /* the kernel's records since the prolog, judged before or not */
	struct fact gres_gpus; /* the fewest GPUs that gres.conf and the job's indexes imply */
	bool whole_node;
	bool thorough;
	bool uncounted; /* as in struct evidence; set before it is judged */
	bool from_file;
	bool driver_asked;
	bool other_machine; /* than the one that the state was of */
	struct paused_checks paused;
	struct error gres_trouble; /* why the GRES indexes that were asked for cannot be told */
	struct findings suspects;  /* the failures that the first reading showed */
};

/* Read the machine. `earlier` is the state as read without the lock; it is brought up to this
 * boot, and gains the readers that get stuck. Whatever goes wrong becomes an unreadable fact. */
void survey_read(struct survey *survey, const struct setup *setup, struct state *earlier,
		 const struct survey_request *request);

void survey_close_sessions(struct survey *survey, const struct setup *setup, struct state *earlier,
			   struct nvml_sessions *sessions);

/* After survey_read for a job: run the CUDA test on the GPUs that it holds alone. A prolog does so
 * for the deep check, and an epilog on a GPU that logged an Xid which may have wedged it. */
void survey_test_cuda(struct survey *survey, const struct setup *setup, struct state *earlier,
		      const struct survey_request *request, struct deadline deadline);

/* What a survey's readers share, as far as no request changes it. */
struct source survey_source(struct survey *survey, const struct setup *setup,
			    struct state *earlier);

/* What the checks see of a survey. */
struct evidence survey_evidence(const struct survey *survey, const struct setup *setup,
				const struct state *state);

/* Judge what was read against `state`, which may be newer than the one that survey_read saw.
 * Does no I/O, so it may run under the lock. */
void survey_judge(const struct survey *survey, const struct setup *setup, const struct state *state,
		  struct findings *findings);

/* Remember the counters that survey_judge has just judged against `state`. */
void survey_remember_counters(const struct survey *survey, const struct setup *setup,
			      struct state *state);

void survey_free(struct survey *survey);
