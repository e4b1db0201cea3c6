/* One-line files of sysfs and procfs, as facts. */
#pragma once

#include "base/sysroot.h"
#include "model/fact.h"

/* The fact for a read that failed with errno: absent if there is no such file or we may not read
 * it, else unreadable. */
struct fact attribute_failure(void);

/* The number that `text` starts with, where `got` is what sysroot_read returned for it. */
struct fact attribute_number(int got, const char *text);

/* Read such a number. */
struct fact attribute_count(const struct sysroot *root, const char *format, ...) PRINTF_LIKE(2);

/* Append a folder's entries. The fact is true if it could be listed. */
struct fact attribute_list(const struct sysroot *root, struct file_names *names, const char *path);
