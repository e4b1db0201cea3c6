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
