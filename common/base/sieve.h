/* Tells in one pass which of many literals may occur in a line. It has false hits, and no misses.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIEVE_SLOT_BITS 15
#define SIEVE_SET_BITS 9

/* Literals are known by a number; those that are equal modulo 64 share a bit. */
#define SIEVE_BIT(number) ((uint64_t)1 << (size_t)(number) % 64)

/* A zeroed sieve is empty. */
struct sieve {
	uint64_t always; /* too short to look for */
	/* Many small slots make false hits rare. Several share a set of literals. */
	bool taken[1 << SIEVE_SLOT_BITS];
	uint64_t sets[1 << SIEVE_SET_BITS];
};

void sieve_add(struct sieve *sieve, const char *literal, size_t number);
uint64_t sieve_search(const struct sieve *sieve, const char *text, size_t length);
