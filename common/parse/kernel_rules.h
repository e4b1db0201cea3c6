/* Which kernel messages matter, and what each calls for: conf/kernel-rules.json. */
#pragma once

#include "base/pattern.h"
#include "model/facts.h"

struct log_rule {
	const char *codes;    /* like "8 11 39-41"; NULL for any */
	struct pattern match; /* on what follows the message's pattern; no source for any */
	uint64_t any_bits;    /* unless 0, the group "bits" of `match` must have one of them */
	const char *with;     /* codes, one of which the device must have logged too; or NULL */
	const char *text;
	const char *counter; /* the message only adds to this counter */
	enum status status;  /* STATUS_OK: the message is ignored */
	enum action action;
	enum severity severity;
	enum blame blame; /* for a job that fails after it */
	bool needs_confirming;
	bool provokable;
	bool on_bus;
	bool evidence; /* kept under the name `text` to weigh other records, and never reported */

	/* A storm repeats one code. */
	struct fact last_code;
	bool holds_last_code;
	char last_wording[MESSAGE_SIZE];
};

/* One form of message, and the rules that tell its cases apart. */
struct log_message {
	const char *name;
	const char *check;
	const char *label;      /* goes before the code: "Xid" */
	struct pattern lead;    /* what stands before `starts`; no source for nothing */
	const char *starts;     /* literal, so that most lines meet no pattern at all */
	struct pattern pattern; /* on what follows `starts` */
	bool looks_ahead;       /* the pattern may read past its match */
	enum device_kind device;
	int64_t lines; /* the most that a saved log spreads it over */
	struct {
		LIST_OF(struct log_rule);
	} rules;
};

struct kernel_rules {
	json_t *entries; /* owns the strings */
	LIST_OF(struct log_message);
};

/* Takes the reference to `entries`. `compile` finds bad patterns now instead of never matching.
 * Call kernel_rules_free whatever the result. */
int kernel_rules_init(struct kernel_rules *rules, json_t *entries, bool compile, struct error *err);
void kernel_rules_free(struct kernel_rules *rules);

/* `site`, unless that is empty. The built-in rules are parsed at their first use, as most runs find
 * no new record. */
const struct kernel_rules *kernel_rules_in_use(const struct kernel_rules *site);

/* False if no rule can match `text`. It spares a run that finds only chatter the parsing. */
bool kernel_rules_may_match(const struct kernel_rules *site, const char *text);

/* Returns -1 if a rule's `codes` are malformed, else whether they hold `code`. */
int kernel_codes_hold(const char *codes, int64_t code);
