/* Tells in one pass which of some hundred literals occur in a line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIEVE_SLOT_BITS 14
#define SIEVE_CHAIN_BITS 11
#define SIEVE_ENTRIES 1024
#define SIEVE_SHORTEST 5

/* Literals are known by a number; those that are equal modulo 64 share a bit. */
#define SIEVE_BIT(number) ((uint64_t)1 << (size_t)(number) % 64)

/* A literal, as it is met at `offset`. */
struct sieve_entry {
	const char *literal; /* borrowed */
	uint32_t length;
	uint16_t next; /* in the same chain */
	uint8_t offset;
	uint8_t bit;
};

/* A zeroed sieve is empty. */
struct sieve {
	uint64_t always; /* too short or too many to look for, and so taken to be in every line */
	size_t count;
	/* Many small slots make false hits rare, and stay in the cache. Several share a chain. */
	bool taken[1 << SIEVE_SLOT_BITS];
	uint16_t chains[1 << SIEVE_CHAIN_BITS];
	struct sieve_entry entries[SIEVE_ENTRIES]; /* from 1 */
};

void sieve_add(struct sieve *sieve, const char *literal, size_t number);
uint64_t sieve_search(const struct sieve *sieve, const char *text, size_t length);
