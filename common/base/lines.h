/* Turns a stream of bytes into lines, in bounded memory. LF, CRLF and CR all end a line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

#define LINE_LIMIT_MIB 8

/* Receives each line without its ending, and may change it in place. `length` also counts
 * any NUL bytes inside. Returning -1 stops the stream. */
typedef int line_handler(void *context, char *line, size_t length, struct error *err);

struct lines {
	line_handler *handle;
	void *context;
	size_t number; /* of the line being handled, from 1 */

	char *held;
	size_t held_length;
	size_t held_capacity;
	bool after_cr;
};

/* Handle every line that `bytes` completes. A UTF-8 byte order mark is dropped, and UTF-16 is
 * refused. After a failure, lines->number is the line at fault. */
int lines_feed(struct lines *lines, const char *bytes, size_t size, struct error *err);

/* Handle a last line that has no ending. */
int lines_finish(struct lines *lines, struct error *err);

void lines_free(struct lines *lines);

/* Hand every line of `fd` to `handle`. Errors start with "NAME:LINE: ". */
int lines_read(int fd, const char *name, line_handler *handle, void *context, struct error *err);
