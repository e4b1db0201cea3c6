/* What a job's user reads: a line on standard error, or a remark in the job's AdminComment. */
#pragma once

#include "report/reason.h"
#include "state/job_record.h"

enum remark_kind { REMARK_FAULT, REMARK_REFUSED, REMARK_HELD, REMARK_MOVED };

/* Which device, what happened, and who is to blame. */
struct note job_words_failure(const struct job_record *record, const struct incident *incident);

/* Like "[gpu-nhc: try 1 moved from n1: gpu3 lost (0000:5d:00.0); reboot]". */
struct reason job_words_remark(enum remark_kind kind, int64_t restarts, const char *node,
			       const char *fault);

/* The line for a try that `comment` says was moved. Returns false if it does not. */
bool job_words_moved(const char *comment, int64_t restarts, struct note *line);

/* Cut the next remark of ours out of a comment, without its brackets and our name. Returns what
 * follows it, or NULL if there is none. */
const char *job_words_next_remark(const char *comment, struct note *remark);

/* Whether such a remark is one of REMARK_FAULT. */
bool job_words_is_fault(const char *remark);
