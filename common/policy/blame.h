/* What happened to a job's devices, and whose doing it was. Pure functions. */
#pragma once

#include "check/check.h"
#include "state/job_record.h"

/* A fault that has followed so many runs of one user's jobs, each on another node. */
struct wedge {
	struct finding fault;
	int64_t runs; /* 0 unless they are enough to put it down to the program */
};

/* Fill in a new record, whose `devices` are set: its parts, and the findings that it starts with,
 * or without a prolog ends with. Nothing is blamed. */
void blame_take_stock(struct job_record *record, const struct evidence *evidence,
		      const struct findings *findings, enum moment when);

/* Set what has been read now against the prolog's record. `log` has the kernel's records since. */
void blame_assign(struct job_record *record, const struct evidence *evidence,
		  const struct findings *findings, const struct facts *log);

/* After that: if the job is the one that wedged the GPU, all that befell the GPU is its doing. */
void blame_wedge(struct job_record *record, const struct wedge *wedge);

/* What best explains a failed task, of all that the user has not heard yet; or NULL. A device that
 * is broken explains every later failure too. */
const struct incident *blame_explain_failure(const struct job_record *record);
