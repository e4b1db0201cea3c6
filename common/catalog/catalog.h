/* The allowlist of commands: conf/catalog.json. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

enum tier {
	TIER_FREE,    /* only reads, and may run beside a job */
	TIER_CONTROL, /* changes a node or a job in Slurm */
	TIER_PROBE,   /* loads the hardware */
};

struct catalog {
	json_t *entries;
	const char *search_path;      /* borrowed */
	bool granted[TIER_PROBE + 1]; /* free commands need no grant */
};

/* Call catalog_free whatever the result. */
int catalog_load(struct catalog *catalog, const char *site_path, const char *search_path,
		 struct error *err);
void catalog_free(struct catalog *catalog);

/* Succeeds if the tier of the entry `name` is granted and the NULL-terminated `argv` matches one
 * of its forms: as many arguments as patterns, and each argument whole. */
int catalog_allow(const struct catalog *catalog, const char *name, const char *const *argv,
		  struct error *err);
