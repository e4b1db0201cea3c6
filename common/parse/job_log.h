/* A job's output, with the lines of all its ranks in any order: their errors, and where each rank
 * ran. */
#pragma once

#include "base/literals.h"
#include "parse/job_rules.h"
#include "parse/wrappers.h"

/* The tags that this parser gives to literals. The higher bits are its caller's. */
#define JOB_LOG_PLACES ((uint64_t)1 << MOST_JOB_RULES)
#define JOB_LOG_TAGS (JOB_LOG_PLACES | (JOB_LOG_PLACES - 1))

/* Set `log` and `rules`, and zero the rest. */
struct job_text {
	struct job_log *log;
	const struct job_rules *rules;

	json_t *seen;          /* the rules that each sender has met */
	struct sender summary; /* the entry of torchrun's summary that is being read */
	bool in_root_cause;
};

void job_text_add_literals(const struct job_text *text, struct literals *literals);

/* `tags` are those of the line's literals. Returns whether the line told anything. */
bool job_text_line(struct job_text *text, const struct bare_line *line, uint64_t tags,
		   const struct position *position);

void job_text_free(struct job_text *text);
