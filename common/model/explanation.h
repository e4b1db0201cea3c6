/* All that `explain` makes of its input. */
#pragma once

#include "model/facts.h"
#include "model/job_log.h"

#define INPUT_CHECK "input.unread"

struct saved_node {
	char *name;       /* a host or a host list; NULL if the text names none */
	struct fact task; /* if it goes by a launcher's label */
	bool from_label;  /* as against the frame of a system's log */
	bool recognised;
	bool only_logs; /* it has no facts but a kernel's and a fabric manager's log */
	struct facts facts;
	struct findings findings;
};

/* Blank lines, rules and prompts do not count. */
struct coverage {
	size_t lines;
	size_t unread;
	struct position first_unread;
	struct position alarm; /* the first unread line that speaks of an error; else zeroes */
	char alarm_quote[QUOTE_SIZE];
	size_t files;
};

struct explanation {
	struct {
		LIST_OF(struct saved_node *);
	} nodes;
	struct job_log job;
	struct job_verdict verdict;
	struct coverage coverage;
	struct findings findings; /* on the job and on the input, which are no node's */
};

void explanation_free(struct explanation *explanation);
void saved_node_destroy(struct saved_node *node);

enum status explanation_status(const struct explanation *explanation);

extern const char *const job_cause_names[];

/* Like "rank 5 on gpu01"; empty if nothing is known of it. */
struct note sender_describe(const struct sender *sender);

/* Like "line 12", or "line 12 of a.log" where there are several files. */
struct note position_describe(const struct position *position, const struct coverage *coverage);

/* How much was not read. */
struct note coverage_describe(const struct coverage *coverage);
