/* A copy of what is read through a sysroot, links and all, from which the same reads give the same
 * results. Children write to it too. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct mirror {
	int fd;
	int *failure; /* the first errno of any write, in memory that children share */
};

/* Start a copy in `folder`, which must be new or empty. Only its owner may read it, as it will
 * hold the kernel's log. Call mirror_close after a success. */
int mirror_open(struct mirror *mirror, const char *folder, struct error *err);

/* Fails if any write did. */
int mirror_close(struct mirror *mirror, struct error *err);

/* Copy the folders and links on the way to `path` under `root_fd`, but no file. */
void mirror_way(const struct mirror *mirror, int root_fd, const char *path);

/* Copy that way, and write the file at its end. Without `bytes` the file could not be read, and a
 * folder takes its place, which cannot be read either. */
void mirror_file(const struct mirror *mirror, int root_fd, const char *path, const char *bytes,
		 size_t size);

/* Write a file that is not under the root: NAME, or FOLDER/NAME. */
void mirror_add(const struct mirror *mirror, const char *path, const char *bytes, size_t size);
