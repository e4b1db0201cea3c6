/* What is asked of a block device by its name in the kernel, like "dm-3". */
#pragma once

#include "base/sysroot.h"

/* Whether it is, or is built on, a device that a job's image or program is behind. */
bool block_device_is_users(const struct sysroot *root, const char *name);
