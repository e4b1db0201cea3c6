#include "base/literals.h"

#include <string.h>

#define SIEVE_BITS 64

void literals_add(struct literals *literals, const char *text, uint64_t tags)
{
	sieve_add(&literals->sieve, text, literals->all.count);
	*LIST_APPEND(&literals->all) = (struct literal){ text, tags };
}

uint64_t literals_find(const struct literals *literals, const char *line, size_t length)
{
	uint64_t tags = 0;

	for (uint64_t left = sieve_search(&literals->sieve, line, length); left; left &= left - 1)
		for (size_t i = (size_t)__builtin_ctzll(left); i < literals->all.count;
		     i += SIEVE_BITS)
			if (strstr(line, literals->all.items[i].text))
				tags |= literals->all.items[i].tags;
	return tags;
}
