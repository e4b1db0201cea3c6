/* What a run needs before it reads anything: the config, the data tables and the sysroot. */
#pragma once

#include "base/sysroot.h"
#include "catalog/catalog.h"
#include "config/config.h"
#include "config/platforms.h"
#include "parse/kernel_rules.h"

struct setup {
	struct config config;
	struct sysroot root;
	struct catalog catalog;
	struct kernel_rules rules;
	struct platforms platforms;
};

/* Returns NULL for any mistake in the config or a file that it names; never the defaults. */
struct setup *setup_create(const struct config_overrides *overrides, struct error *err);
void setup_destroy(struct setup *setup);
