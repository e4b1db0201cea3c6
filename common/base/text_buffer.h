/* Lines gathered into one string, for a document that can only be parsed whole. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

#define TEXT_BUFFER_LIMIT_MIB 64

/* All zeroes is the empty buffer. The owner frees `text`. */
struct text_buffer {
	char *text;
	size_t length;
	size_t capacity;
};

/* Append `line` and a newline. Returns false, and appends nothing, past the limit. */
bool text_buffer_add_line(struct text_buffer *buffer, const char *line);

/* The same as a line_handler, whose context is the buffer. */
int text_buffer_take_line(void *buffer, char *line, size_t length, struct error *err);
