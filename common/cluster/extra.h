/* A node's Extra field in Slurm. Where it is a JSON object, one key of it is ours: the record. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/text_buffer.h"
#include "cluster/node.h"

#define EXTRA_KEY "gpu_nhc"

/* Follows "Reason:" in sinfo's --Format. A reason and an Extra are both free text of any number of
 * lines, so the Extra stands between ASCII's unit and record separators. */
#define EXTRA_FORMAT "\x1f,Extra:\x1e"

/* All zeroes is a reader at the start. The owner frees `value.text`. */
struct extra_reader {
	struct text_buffer value;
	bool inside;
};

/* Cut from a line of sinfo's what belongs to the Extra. Returns the whole of that once it has
 * ended, until the next call; otherwise NULL. */
const char *extra_take_line(struct extra_reader *reader, char *line);

/* The field as an object, which is empty if the field is; NULL if it is anything else. */
json_t *extra_parse(const char *extra);

/* One line of ASCII, in which equal records are equal text. NULL gives the empty one, and so does a
 * record that does not fit. */
struct node_record extra_record_to_text(const json_t *record);

/* The value for scontrol, which is empty for an empty object. The caller frees it. */
char *extra_to_text(const json_t *extra);
