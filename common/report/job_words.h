/* What a job's user reads: a line on standard error, or a remark in the job's AdminComment. */
#pragma once

#include "report/reason.h"
#include "state/job_record.h"

enum remark_kind {
	REMARK_FAULT,
	REMARK_REFUSED,
	REMARK_HELD,
	REMARK_MOVED, /* by its prolog */
	REMARK_MOVED_RUNNING,
	REMARK_SIGNALLED,
};

/* The user's name, or else like "uid 1000". */
struct note job_words_owner(const struct job *job);

/* Which device, what happened, and who is to blame. */
struct note job_words_failure(const struct job_record *record, const struct incident *incident);

struct hit_news {
	const struct job_record *record;
	const struct incident *hit; /* NULL if the user knows of it */
	bool corrupts;
	struct note sequel;
};

struct job_notice {
	char text[sizeof(struct note) * 2];
};

/* The whole line, with our name. */
struct job_notice job_words_hit(const struct hit_news *news);

/* What now becomes of the job. `response` is NULL if nothing does, for now. */
struct note job_words_sequel(const struct response *response, enum obstacle obstacle);

/* Like "[gpu-nhc: try 1 moved from n1: gpu3 lost (0000:5d:00.0); reboot]". */
struct reason job_words_remark(enum remark_kind kind, int64_t restarts, const char *node,
			       const char *fault);

/* The line for a try that `comment` says was moved. Returns false if it does not. */
bool job_words_moved(const char *comment, int64_t restarts, struct note *line);

/* Cut the next remark of ours out of a comment, without its brackets and our name. Returns what
 * follows it, or NULL if there is none. */
const char *job_words_next_remark(const char *comment, struct note *remark);

/* Whether a comment tells of a fault that hit the job, and of no move since. */
bool job_words_ends_in_fault(const char *comment);

/* The same for one node. */
bool job_words_names_fault_on(const char *comment, const char *node);

/* How often a comment says that the job was moved while it ran. */
int64_t job_words_count_moves(const char *comment);

/* The first node that a comment says has signalled that try. Returns false if there is none. */
bool job_words_signaller(const char *comment, int64_t restarts, struct note *node);

/* Whether a remark tells of a job that a node's fault has hit or kept off it. If so, sets that
 * node, and whether the job was running there. */
bool job_words_blames_node(const struct note *remark, struct note *node, bool *running);
