/* A command's form: an array with a pattern for each whole argument. In place of a pattern,
 * {"optional": [...]} and {"repeated": [...]} stand for a run of arguments. Private to catalog/. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

int form_validate(const json_t *form, struct error *err);

/* Whether a valid form matches all of the NULL-terminated `argv`. */
bool form_matches(const json_t *form, const char *const *argv);
