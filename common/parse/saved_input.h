/* The lines of any number of saved files, sorted by the host that they came from. Each host's go to
 * a saved_text of its own, and all of them to the reader of a job's log. */
#pragma once

#include "model/explanation.h"
#include "parse/saved_text.h"

struct saved_input;

/* `rules` gives the tables that every host's parsers share. */
struct saved_input *saved_input_create(struct explanation *into, const struct parse_context *rules);
void saved_input_destroy(struct saved_input *input);

/* `name` must outlast the explanation. `argument` is the device that the file is about, or "". */
void saved_input_begin_file(struct saved_input *input, const char *name, const char *argument);

/* A line_handler whose context is the saved_input. */
int saved_input_line(void *context, char *line, size_t length, struct error *err);

/* Receives each host's text when it is finished. */
typedef void saved_text_handler(void *context, struct saved_text *text);

/* Returns whether anything in the file was recognised. */
bool saved_input_end_file(struct saved_input *input, saved_text_handler *handle, void *context);
