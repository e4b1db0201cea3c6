/* The one way into /sys, /proc and /dev: the live machine's, or a snapshot's. Paths are relative
 * to the root, and no link leads out of a snapshot. Failures set errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/list.h"
#include "base/mirror.h"

struct sysroot {
	int fd;
	bool live;
	const struct mirror *mirror; /* gets a copy of all that is read, unless it is NULL */
	char path[PATH_MAX];
};

struct file_name {
	char text[NAME_MAX + 1];
};

struct file_names {
	LIST_OF(struct file_name);
};

/* Open the snapshot at `path`, or the live machine if `path` is empty or "/". */
int sysroot_open(struct sysroot *root, const char *path, struct error *err);
void sysroot_close(struct sysroot *root);

/* From now on keep a folder open between reads. Only for a short-lived child, which need not notice
 * that a device has been replaced. */
void sysroot_begin_burst(const struct sysroot *root);

/* Open a file or folder for reading without blocking. In a snapshot nothing else opens: a
 * device node in one would be the live machine's hardware. The mirror gets nothing. */
int sysroot_open_file(const struct sysroot *root, const char *format, ...) PRINTF_LIKE(2);

/* Whether there is such a file or folder. */
bool sysroot_has(const struct sysroot *root, const char *format, ...) PRINTF_LIKE(2);

/* Hand each line of a file of any length to `handle`. Returns 0 or -1. */
int sysroot_read_lines(const struct sysroot *root, line_handler *handle, void *context,
		       const char *format, ...) PRINTF_LIKE(4);

/* Read up to size - 1 bytes and terminate them. Returns their number, or -1. */
int sysroot_read(const struct sysroot *root, char *buffer, size_t size, const char *format, ...)
	PRINTF_LIKE(4);

/* Read the target of a link. Returns 0 or -1. */
int sysroot_read_link(const struct sysroot *root, char target[PATH_MAX], const char *format, ...)
	PRINTF_LIKE(3);

/* Append a folder's entries in natural order (mlx5_2 before mlx5_10). Returns 0 or -1. */
int sysroot_list(const struct sysroot *root, struct file_names *names, const char *format, ...)
	PRINTF_LIKE(3);
