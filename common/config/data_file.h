/* The JSON tables of conf/. Each is compiled in, and a site's file can be laid over it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

extern const char builtin_catalog[];
extern const char builtin_counters[];
extern const char builtin_job_rules[];
extern const char builtin_kernel_rules[];
extern const char builtin_platforms[];

/* Return the table's "entries", an array of objects that each have a "name".
 * If `site_path` is not empty, that file's new entries come first. One with the name of a built-in
 * entry changes only the keys that it has, and its "rules" go in front of the built-in ones. */
json_t *data_file_load(const char *builtin, const char *site_path, struct error *err);

/* While this is on, root also loads a site's file that another user could change. It is for
 * `config check` alone, which runs nothing from a table and frees it at once. */
void data_file_only_validate(bool on);

/* Refuse an object with a key outside the NULL-terminated `keys`, which is likely misspelt. */
int data_file_check_keys(json_t *object, const char *const *keys, struct error *err);

/* The string under `key`, or NULL. It lives as long as `object`. */
const char *data_file_string(const json_t *object, const char *key);
