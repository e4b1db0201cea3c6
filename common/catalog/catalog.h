/* The allowlist of commands: conf/catalog.json. docs/catalogue.md describes an entry's keys. */
#pragma once

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

#define MOST_USUAL_ARGUMENTS 32

enum tier {
	TIER_FREE,    /* only reads, and may run beside a job */
	TIER_CONTROL, /* changes a node or a job in Slurm */
	TIER_PROBE,   /* loads the hardware */
};

struct catalog {
	json_t *entries;              /* NULL if the site has none */
	const char *search_path;      /* borrowed */
	const char *slurm_conf;       /* borrowed, or NULL: its SlurmUser may own Slurm's clients */
	bool granted[TIER_PROBE + 1]; /* free commands need no grant */
};

/* An argument vector and the text that it points into. */
struct arguments {
	const char *argv[MOST_USUAL_ARGUMENTS + 1];
	char text[PATH_MAX];
};

/* Call catalog_free whatever the result. */
int catalog_load(struct catalog *catalog, const char *site_path, const char *search_path,
		 struct error *err);
void catalog_free(struct catalog *catalog);

/* The built-in entries are parsed at their first use, as a healthy hook runs no program. */
json_t *catalog_entries(const struct catalog *catalog);

/* Add a read-only entry that allows exactly `command_line`, whose words are separated by spaces. */
int catalog_add_script(struct catalog *catalog, const char *name, const char *command_line,
		       struct error *err);

/* Likewise, in the probes' tier. */
int catalog_add_probe(struct catalog *catalog, const char *name, const char *command_line,
		      struct error *err);

/* The entry of this name, or the first that has a form for the NULL-terminated `argv`; or NULL. */
const json_t *catalog_find(const struct catalog *catalog, const char *name);
const json_t *catalog_match(const struct catalog *catalog, const char *const *argv);

enum tier catalog_tier(const json_t *entry);

/* Whether the entry's usual command line has a place for a name, such as an interface's. */
bool catalog_takes_argument(const json_t *entry);

/* The entry's usual command line, with `argument` in that place. */
int catalog_usual_arguments(const json_t *entry, const char *argument, struct arguments *arguments,
			    struct error *err);

/* Succeeds if the tier of the entry `name` is granted and `argv` matches one of its forms. */
int catalog_allow(const struct catalog *catalog, const char *name, const char *const *argv,
		  struct error *err);
