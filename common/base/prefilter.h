/* Tells in one pass which of some hundred literals occur in a line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PREFILTER_SLOT_BITS 14
#define PREFILTER_CHAIN_BITS 11
#define PREFILTER_ENTRIES 1024
#define PREFILTER_SHORTEST 5

/* Literals are known by a number; those that are equal modulo 64 share a bit. */
#define PREFILTER_BIT(number) ((uint64_t)1 << (size_t)(number) % 64)

/* A literal, as it is found at `offset`. */
struct prefilter_entry {
	const char *literal; /* borrowed */
	uint32_t length;
	uint16_t next; /* in the same chain */
	uint8_t offset;
	uint8_t bit;
};

/* A zeroed prefilter is empty. */
struct prefilter {
	uint64_t always; /* too short or too many to look for, and so taken to be in every line */
	size_t count;
	/* Many small slots make false hits rare, and stay in the cache. Several share a chain. */
	bool taken[1 << PREFILTER_SLOT_BITS];
	uint16_t chains[1 << PREFILTER_CHAIN_BITS];
	struct prefilter_entry entries[PREFILTER_ENTRIES]; /* from 1 */
};

void prefilter_add(struct prefilter *prefilter, const char *literal, size_t number);
uint64_t prefilter_search(const struct prefilter *prefilter, const char *text, size_t length);
