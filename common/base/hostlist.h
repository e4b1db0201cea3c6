/* Slurm's host list syntax, such as "gpu[001-064,070],login1". gres.conf also uses it for
 * device files. libslurm has this too, but its soname changes with every release. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

int hostlist_validate(const char *list, struct error *err);

/* Also allows what Slurm does not: the wildcards * and ?, and exclusions like "!gpu07". */
int hostlist_validate_patterns(const char *list, struct error *err);

/* Whether a valid `list` holds `name`, before its exclusions are taken out. A list of nothing but
 * exclusions holds every name. Takes no longer for a wide range than for a narrow one. */
bool hostlist_has(const char *list, const char *name);

bool hostlist_excludes(const char *list, const char *name);

/* Call `visit` for each name of a valid `list`, in order, until it returns false.
 * Returns whether every name was visited. Wildcards stay as they are. */
bool hostlist_each(const char *list, bool (*visit)(void *context, const char *name), void *context);

/* Of a valid `list`: the length of its first name with its ranges, and the next name or NULL. */
size_t hostlist_name_length(const char *list);
const char *hostlist_next(const char *list);
