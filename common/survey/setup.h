/* What a run needs before it reads anything: the config, the data tables and the sysroot. */
#pragma once

#include "base/sysroot.h"
#include "catalog/catalog.h"
#include "check/check.h"
#include "parse/kernel_rules.h"
#include "read/source.h"

struct setup {
	struct config config;
	struct sysroot root;
	struct catalog catalog;
	struct kernel_rules rules;
	struct platforms platforms;
	struct counter_rules counter_rules;
	struct recording recording;
	char probe_path[2 * PATH_MAX]; /* probe.path, and then catalog.path */
	struct source source;          /* all of the above, with no facts and no state */
	struct error config_trouble;   /* empty unless this stands in for a bad config */
};

/* Returns NULL for any mistake in the config or a file that it names; never the defaults. */
struct setup *setup_create(const struct config_overrides *overrides, struct error *err);

/* For a run that nobody watches. A bad config is logged, and the node's last good one stands in for
 * it; or, if there is none, the bad one without the sections of other nodes. */
struct setup *setup_create_unattended(const struct config_overrides *overrides, struct error *err);

void setup_destroy(struct setup *setup);

/* Evidence with the setup's tables, and with nothing known of how the facts were read. */
struct evidence setup_evidence(const struct setup *setup, const struct facts *facts,
			       const struct state *earlier);

/* The steps of setup_create, one by one, for validating a config that is not this machine's. */

#define KERNEL_RULES_KEY "kernel.rules"
#define COUNTER_RULES_KEY "counters.rules"

struct setup_table {
	const char *key;    /* that names the site's file */
	size_t path_offset; /* in struct config; the built-in table is used if the path is empty */
	int (*load)(struct setup *setup, struct error *err);
};

/* Ends with a row whose key is NULL. */
extern const struct setup_table setup_tables[];

/* With nothing loaded, and no defaults. */
struct setup *setup_create_empty(void);

/* Put the config's own programs into the catalogue. */
int setup_add_scripts(struct setup *setup, struct error *err);

/* Fail if a kernel rule names a counter that the counter rules lack. */
int setup_resolve_rule_counters(const struct setup *setup, struct error *err);

/* The same for a `limit` like "symbol_error.fail". */
int setup_require_counter(const struct setup *setup, const char *limit, struct error *err);
