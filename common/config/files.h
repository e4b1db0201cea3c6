/* The files of a config. The plugin links this, so it never aborts. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

#define DROP_IN_FOLDER "conf.d"

/* Whether a file of this name in that folder is read. */
bool config_is_drop_in_name(const char *name);

/* Returning -1 stops the walk. */
typedef int config_file_visitor(void *context, const char *path, struct error *err);

/* Visit `file`, and then the files of the conf.d beside it that end in ".conf", in the order of
 * their bytes. NULL stands for the default file, which alone may be missing. */
int config_each_file(const char *file, config_file_visitor *visit, void *context,
		     struct error *err);

/* Where the link lies that keeps a config's `state_dir`, for the day that the config is lost. */
bool config_state_link(const char *file, char path[PATH_MAX]);
