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

struct counter_rules {
	json_t *entries; /* owns the strings */
	LIST_OF(struct counter_rule);
};

/* Call counter_rules_free whatever the result. */
int counter_rules_load(struct counter_rules *rules, const char *site_path, struct error *err);
void counter_rules_free(struct counter_rules *rules);

/* Lay the config's own limits over the table's. */
void counter_rules_adjust(struct counter_rules *rules, const struct config *config);

/* The rule for a counter named "RULE" or "RULE.PART", or NULL. */
const struct counter_rule *counter_rules_find(const struct counter_rules *rules, const char *name);
