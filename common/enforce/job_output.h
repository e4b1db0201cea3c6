/* Telling the owner of a batch job that never starts, where they will look. Private to enforce/. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Append a line to the job's output file, which is created if need be. Their path is never touched
 * as root: a child does this with the rights of the user `uid`, within a deadline. */
int job_output_append(const char *path, int64_t uid, const char *line, struct error *err);
