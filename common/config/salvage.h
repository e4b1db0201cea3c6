/* What can be read of a config that may have mistakes. The plugin links this, as config_load aborts
 * without memory. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct salvage {
	char state_dir[PATH_MAX]; /* empty unless a line sets it */
	bool observe;
};

/* `file` is NULL for the default config. It passes over each bad line, each section with a bad
 * heading and, as root, each file that another user could change. */
void config_salvage(const char *file, const char *node, struct salvage *salvage);

/* The `state_dir` that the config set when it was last good. Returns false if it set none. */
bool config_recall_state_dir(const char *file, const char *node, char path[PATH_MAX]);

/* The first of those two that there is, or else the default. */
void config_guess_state_dir(const char *file, const char *node, char path[PATH_MAX]);
