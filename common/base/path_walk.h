/* Resolves a path one component at a time, so that a caller can confine or inspect the way. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"

/* Sees each file, folder and link on the way. Returning -1 ends the walk. */
typedef int path_visitor(void *context, const char *path, const struct stat *status,
			 struct error *err);

/* Resolve `path` as if `root_fd` were "/": neither ".." nor a link leads out of it. The result
 * holds no link, and is relative to the root. `visit` may be NULL. */
int path_walk(int root_fd, const char *path, path_visitor *visit, void *context,
	      char resolved[PATH_MAX], struct error *err);
