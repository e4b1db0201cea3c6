/* A growing argument vector or environment. All zeroes is the empty one. */
#pragma once

#include <stdbool.h>

#include "base/list.h"
#include "base/macros.h"

struct words {
	LIST_OF(char *);
};

void words_add(struct words *words, const char *format, ...) PRINTF_LIKE(2);

/* Add each of the words in `text`, which any of `separators` divide. */
void words_split(struct words *words, const char *text, const char *separators);

bool words_have(const struct words *words, const char *word);

/* NULL-terminated. It lasts until the words change. */
const char *const *words_vector(const struct words *words);

/* The caller frees the result. */
char *words_join(const struct words *words, const char *separator);

void words_free(struct words *words);
