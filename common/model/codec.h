/* Converts a struct to and from a JSON object by a table of its fields, so that pipes, state and
 * caches share one form. What is absent, empty or unknown is left out; an unreadable fact is null.
 */
#pragma once

#include <jansson.h>
#include <stddef.h>

#include "base/error.h"

enum field_type {
	FIELD_FACT,    /* struct fact; with `names`, its value is written as a name */
	FIELD_INTEGER, /* int64_t */
	FIELD_BOOL,
	FIELD_ENUM, /* any enum, by `names` */
	FIELD_TEXT, /* a char array */
	FIELD_PCI,
	FIELD_PCI_SET,
	FIELD_TALLIES, /* an object of facts; decoding keeps the names that it lacks */
};

/* A table ends with a zeroed field. */
struct field {
	const char *key;
	enum field_type type;
	size_t offset;
	size_t size;
	const char *const *names; /* NULL-terminated */
};

#define NAMED_FIELD(record, member, key, type, names)                                     \
	{                                                                                 \
		key, type, offsetof(record, member), sizeof(((record *)0)->member), names \
	}
#define FIELD(record, member, key, type) NAMED_FIELD(record, member, key, type, NULL)

/* Add the fields of `record` to `object`, and return `object`. */
json_t *codec_encode(json_t *object, const struct field *fields, const void *record);

/* Set the fields that `object` has, and leave the others as they are. Other keys are ignored. */
int codec_decode(const json_t *object, const struct field *fields, void *record, struct error *err);

/* Call `decode` for each item of the array under `key`, which may be missing. */
int codec_each(const json_t *object, const char *key,
	       int (*decode)(void *context, const json_t *item, struct error *err), void *context,
	       struct error *err);

/* Append `item` to the array under `key`, creating the array if need be. Takes the reference. */
void codec_append(json_t *object, const char *key, json_t *item);
