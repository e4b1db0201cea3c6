/* Small string helpers. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Copy text from a device, log or tool, cut to fit. Every byte that is not printable ASCII
 * becomes '?', so the copy is safe in JSON, a drain reason, syslog and a terminal. */
void text_copy(char *to, size_t size, const char *from);
#define TEXT_COPY(array, from) text_copy(array, sizeof(array), from)

/* The same, ending in "..." if it is cut. */
void text_quote(char *to, size_t size, const char *from);
#define TEXT_QUOTE(array, from) text_quote(array, sizeof(array), from)

/* Like text_copy, for what a format gives. */
void text_copy_formatted(char *to, size_t size, const char *format, va_list args)
	__attribute__((format(printf, 3, 0)));

/* Append to the string in `to`. Returns false if the result was cut to fit. */
bool text_append(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3);
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)
#define TEXT_FORMAT(array, ...) ((array)[0] = '\0', TEXT_APPEND(array, __VA_ARGS__))

/* Cut trailing white space in place, and return the first character that is not white space. */
char *text_trim(char *text);

/* In place, to compare messages whatever their figures. */
void text_drop_digits(char *text);

/* What follows `prefix` in `text`, or NULL if `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* Parse a whole string as a decimal integer. */
bool text_to_integer(const char *text, int64_t *value);

/* Parse the decimal integer that `text` starts with, as in "86 C". */
bool text_leading_integer(const char *text, int64_t *value);

/* Parse a leading unsigned decimal such as "2.5" into thousandths, whatever the locale.
 * Returns what follows the number, or NULL if there is none. */
const char *text_leading_thousandths(const char *text, int64_t *value);

/* Whether `word` is one of `words`, which are separated by any of `separators`. */
bool text_has_word(const char *words, const char *separators, const char *word);

/* The position of `word` in a NULL-terminated array, or -1. */
int text_index(const char *const *words, const char *word);

/* How many single-character edits turn one short word into the other. */
size_t text_distance(const char *a, const char *b);

/* The ending of a noun for so many. */
static inline const char *text_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Count the numbers of a list like "0-23,96-119". Returns false if it is not one. */
bool text_count_ranges(const char *text, int64_t *count);

/* Whether `name` matches any of the shell patterns in `globs`, which are separated by spaces. */
bool text_matches_glob(const char *globs, const char *name);
