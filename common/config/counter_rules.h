/* How much each error counter may rise: conf/counters.json. */
#pragma once

#include "config/config.h"
#include "model/finding.h"

struct counter_rule {
	const char *name;
	const char *check;
	const char *text;
	const char *unless; /* a truer counter, beside which this one is not judged; or NULL */
	/* Counts within one window; 0 for never. */
	int64_t warn;
	int64_t fail;
	int64_t window_s;
	int64_t ceiling; /* the value at which it sticks; 0 for none */
	bool from_zero;  /* its first reading counts too */
	bool ends_jobs;  /* a single count may do so */
	enum severity severity;
	enum action action;
};

/* An entry of the table, by its keys. */
struct counter_entry {
	const char *name;
	const char *check;
	const char *text;
	const char *unless;
	const char *action;
	json_int_t warn;
	json_int_t fail;
	json_int_t window; /* 0 for the usual one */
	json_int_t ceiling;
	int from_zero;
	int broken;
	int ends_jobs;
};

/* conf/counters.json, up to an entry without a name. */
extern const struct counter_entry builtin_counter_entries[];

struct counter_rules {
	json_t *entries; /* owns the strings, if a site has its own table */
	LIST_OF(struct counter_rule);
};

/* Call counter_rules_free whatever the result. */
int counter_rules_load(struct counter_rules *rules, const char *site_path, struct error *err);
void counter_rules_free(struct counter_rules *rules);

/* Lay the config's own limits over the table's. */
void counter_rules_adjust(struct counter_rules *rules, const struct config *config);

/* The rule for a counter named "RULE" or "RULE.PART", or NULL. */
const struct counter_rule *counter_rules_find(const struct counter_rules *rules, const char *name);
