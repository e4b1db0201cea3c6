/* Slurm's host list syntax, such as "gpu[001-064,070],login1". gres.conf also uses it for
 * device files. libslurm has this too, but its soname changes with every release. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

int hostlist_validate(const char *list, struct error *err);

/* Whether a valid `list` holds `name`. Takes no longer for a wide range than for a narrow one. */
bool hostlist_has(const char *list, const char *name);

/* Call `visit` for each name of a valid `list`, in order, until it returns false.
 * Returns whether every name was visited. */
bool hostlist_each(const char *list, bool (*visit)(void *context, const char *name), void *context);
