/* What root may rely on. */
#pragma once

#include "base/error.h"

/* As root, refuse `path` if another user could change or replace it: it, and every folder and
 * link on the way, must belong to root and be writable by nobody else. A sticky folder such as
 * /tmp may lie on the way. Other users are only told whether the path exists.
 * err->code is ENOENT for a missing path. */
int trust_path(const char *path, struct error *err);
