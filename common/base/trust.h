/* What root may rely on. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

/* As root, refuse `path` if another user could change or replace it: it, and every folder and
 * link on the way, must belong to root and be writable by nobody else. A sticky folder such as
 * /tmp may lie on the way. Other users are only told whether the path exists.
 * err->code is ENOENT for a missing path. */
int trust_path(const char *path, struct error *err);

/* Like trust_path, for a `user` who has root's powers anyway, and so may own any of them too. */
int trust_path_of_user(const char *path, uid_t user, struct error *err);

/* What trust_path would say to root, whoever asks. `culprit` gets the file or folder at fault. */
int trust_path_for_root(const char *path, char culprit[PATH_MAX], struct error *err);

/* Like trust_path, but the file itself may be another user's if it is set to run as that user.
 * `owner` is then that user, as whom alone it may be run; otherwise 0. */
int trust_setuid_program(const char *path, uid_t *owner, struct error *err);
