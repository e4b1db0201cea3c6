/* The one setting that the plugin needs. config_load does not serve inside Slurm's processes, as it
 * aborts without memory. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* `file` is NULL for the default config. It is not vetted, so the answer is a hint: fit to look
 * whether there is work for the worker, and for nothing else. */
bool state_dir_find(const char *file, const char *node, char path[PATH_MAX]);
