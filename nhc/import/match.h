/* NHC's match strings: a shell pattern or a /regular expression/, with '!' in front to negate it.
 */
#pragma once

#include "base/words.h"

#define MOST_ALTERNATIVES 64

/* In a shell pattern from match_to_exact_globs: any number of digits, or none. */
#define MORE_DIGITS "\3"

bool match_is_regex(const char *match);

/* Of a match string that is neither negated nor a {range}. */
bool match_is_valid(const char *match);
bool match_applies(const char *match, const char *text);

/* Fill the empty `globs` with shell patterns, of which one matches exactly when `match` does.
 * Returns false, with none, if it is negated, a {range}, or too rich for that. */
bool match_to_exact_globs(const char *match, struct words *globs);

/* The same with '*' for MORE_DIGITS, so that they match at least what `match` does. */
bool match_to_globs(const char *match, struct words *globs);

/* The length of the "[...]" that `text` starts with, or 0 if it is not closed. */
size_t glob_class_length(const char *text);

/* Replace `heads` by each of them followed by each of `tails`. False past MOST_ALTERNATIVES. */
bool alternatives_append(struct words *heads, const struct words *tails);
