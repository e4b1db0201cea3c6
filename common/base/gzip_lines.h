/* The lines of a file that may be compressed. Needs zlib, which only gpu-nhc links. */
#pragma once

#include "base/lines.h"

/* Like lines_read, but closes `fd`. Sets `cut_short` if compressed data ends too early. */
int gzip_lines_read(int fd, const char *name, line_handler *handle, void *context, bool *cut_short,
		    struct error *err);
