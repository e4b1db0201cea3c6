/* Tells in one pass which of a few hundred literals a line holds. */
#pragma once

#include "base/list.h"
#include "base/sieve.h"

struct literal {
	const char *text; /* borrowed */
	uint64_t tags;
};

/* All zeroes is the empty set. Free `all` with LIST_FREE. */
struct literals {
	struct sieve sieve;
	struct {
		LIST_OF(struct literal);
	} all;
};

/* The search is fastest where the first five bytes of each literal are rare. */
void literals_add(struct literals *literals, const char *text, uint64_t tags);

/* The tags of every literal in `line`, which ends in a NUL at `length`. */
uint64_t literals_find(const struct literals *literals, const char *line, size_t length);
