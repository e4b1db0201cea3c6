/* The form of the config's lines and paths. The plugin links this, so it allocates nothing. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* All are NULL for an empty line. */
struct config_line {
	const char *hosts; /* a valid host list, for a line that starts a section */
	const char *key;   /* in lower case, for a setting */
	const char *value;
};

/* Cut `text` into its parts, in place. */
int config_line_split(char *text, struct config_line *line, struct error *err);

/* Put the node's name in place of %n. */
int config_expand_path(char path[PATH_MAX], const char *text, const char *node, struct error *err);
