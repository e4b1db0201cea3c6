/* The form of the config's lines and paths. The plugin links this, so it allocates nothing. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

/* Nothing is set for an empty line. */
struct config_line {
	bool is_heading;   /* of a section; set even if the line is bad */
	const char *hosts; /* the heading's valid host patterns; NULL for [all] */
	const char *key;   /* in lower case, for a setting */
	const char *value;
};

/* Cut `text` into its parts, in place. */
int config_line_split(char *text, struct config_line *line, struct error *err);

/* A node with a full name, like gpu01.example.org, also goes by its short one. An exclusion that
 * matches either name wins. */
bool config_section_applies(const struct config_line *heading, const char *node);

/* Whether both are one name, or one is the other without its domain. */
bool config_same_node(const char *a, const char *b);

/* Put the node's name in place of %n. */
int config_expand_path(char path[PATH_MAX], const char *text, const char *node, struct error *err);
