/* What the commands of gpu-nhc share. */
#pragma once

#include "report/colour.h"
#include "report/report.h"
#include "survey/survey.h"

struct invocation {
	struct config_overrides overrides;
	bool typed; /* as a command of gpu-nhc, and not started as the health program */
	bool json;
	bool verbose;
	bool observe;
	bool unscheduled;
	bool end;
	bool step;
	const char *accept;
	const char *duration;
	const char *checks;
	bool full;
	bool serve;
	bool over_network;
	bool drain;
	bool baseline;
	const char *size;
	const char *gpus;
	const char *sizes;
	const char *cycles;
	const char *manifest;
	const char *peer;
	const char *launcher;
	const char *sweep_result;
	const char *reservation;
	const char *at_once;
	const char *html;
	const char *archive;
	const char *since;
	const char *cluster_size;
	const char *serials;
	const char *nodes;
	char given[32]; /* the letters of the options that were */
	/* Both are NULL-terminated. */
	const char *asked[MOST_ASKED + 1];
	char *const *operands;
	struct error setup_trouble;
};

/* Each returns the exit status. */
int command_check(struct setup *setup, const struct invocation *invocation);
int command_enforce(struct setup *setup, const struct invocation *invocation);
int command_watch(struct setup *setup, const struct invocation *invocation);
int command_baseline(struct setup *setup, const struct invocation *invocation);
int command_explain(struct setup *setup, const struct invocation *invocation);
int command_collect(struct setup *setup, const struct invocation *invocation);
int command_gpus(struct setup *setup, const struct invocation *invocation);
int command_topo(struct setup *setup, const struct invocation *invocation);
int command_job(struct setup *setup, const struct invocation *invocation);
int command_catalog(struct setup *setup, const struct invocation *invocation);
int command_status(struct setup *setup, const struct invocation *invocation);
int command_clear(struct setup *setup, const struct invocation *invocation);
int command_pause(struct setup *setup, const struct invocation *invocation);
int command_probe(struct setup *setup, const struct invocation *invocation);
int command_fleet(struct setup *setup, const struct invocation *invocation);

/* `setup` is NULL if it could not be made, and `setup_trouble` then says why. */
int command_doctor(struct setup *setup, const struct invocation *invocation);

/* `setup` is always NULL. */
int command_config(struct setup *setup, const struct invocation *invocation);
int command_import_nhc(struct setup *setup, const struct invocation *invocation);

/* For a command whose first operand says what it does: refuse options that are for another. */
int options_require_among(const struct invocation *invocation, const char *letters,
			  struct error *err);

/* Parse the --for of a load. If `text` is NULL, `seconds` stays as it is. */
int burn_parse(const char *text, int64_t *seconds, struct error *err);

/* The value of --sweep-result for a node with these failures, or none. The caller frees it. */
char *sweep_result_to_text(const struct findings *failures);

/* The absolute paths with which a step starts this program on another node. */
struct self {
	char program[PATH_MAX];
	char config[PATH_MAX]; /* empty for the default one */
};

int self_locate(struct self *self, const char *config_file, struct error *err);

struct amendment {
	const void *input;
	struct events events; /* what was changed */
	struct error refusal; /* or why nothing was */
};

/* Run `change` under the state's lock, report the result, and return the exit status. */
int amend_state(const struct config *config, void (*change)(struct state *state, void *amendment),
		struct amendment *amendment, const char *if_nothing);

/* `settings` is an object of strings. */
void baseline_print_section(json_t *settings, const char *nodes);

/* Print the JSON of `job` as text. */
void job_print(const json_t *document);

/* Print the report as text or JSON, and return the exit status that it calls for. */
int output_report(struct report report, const struct invocation *invocation);

/* Print the findings and the notes, below a table. */
void output_footnotes(const struct report *report);

/* Print a document, and take its reference. */
void output_json(json_t *document);
