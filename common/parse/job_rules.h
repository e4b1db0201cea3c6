/* The errors that GPU and network libraries and launchers print: conf/job-rules.json. */
#pragma once

#include <jansson.h>

#include "base/pattern.h"
#include "model/job_log.h"

/* Each has a bit of a mask, and the reader needs a few more. */
#define MOST_JOB_RULES 60

struct job_rule {
	const json_t *has;    /* literals, of which the line must hold one */
	struct pattern match; /* no source for any such line */
	bool ignored;
	struct error_meaning meaning;
};

/* The first rule that fits a line has its say. */
struct job_rules {
	json_t *entries; /* owns the strings */
	LIST_OF(struct job_rule);
};

/* Takes the reference to `entries`. Call job_rules_free whatever the result. */
int job_rules_init(struct job_rules *rules, json_t *entries, struct error *err);
void job_rules_free(struct job_rules *rules);

const struct job_rules *job_rules_builtin(void);
