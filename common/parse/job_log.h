/* A job's output, with the lines of all its ranks in any order: their errors, and where each rank
 * ran. */
#pragma once

#include "base/prefilter.h"
#include "parse/job_rules.h"
#include "parse/wrappers.h"

/* In a prefilter each rule's literals have its number, and those that place a rank the next. */
#define JOB_LOG_PLACES PREFILTER_BIT(MOST_JOB_RULES)
#define JOB_LOG_TAGS (JOB_LOG_PLACES | (JOB_LOG_PLACES - 1))

/* Set `log` and `rules`, and zero the rest. */
struct job_text {
	struct job_log *log;
	const struct job_rules *rules;

	json_t *seen;          /* the rules that each sender has matched */
	struct sender summary; /* the entry of torchrun's summary that is being read */
	bool in_root_cause;
};

void job_text_fill_prefilter(const struct job_text *text, struct prefilter *prefilter);

/* Add the rules' literals, all under one number. */
void job_text_add_errors(const struct job_text *text, struct prefilter *prefilter, size_t number);

/* `tags` are what the prefilter found. Returns whether the line told anything. */
bool job_text_line(struct job_text *text, const struct bare_line *line, uint64_t tags,
		   const struct position *position);

void job_text_free(struct job_text *text);
