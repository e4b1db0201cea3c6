/* Tells in one pass which of many literals may occur in a line. It has false hits, and no misses.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SIEVE_SLOT_BITS 12

/* Literals are known by a number; those that are equal modulo 64 share a bit. */
#define SIEVE_BIT(number) ((uint64_t)1 << (size_t)(number) % 64)

/* A zeroed sieve is empty. */
struct sieve {
	uint64_t always; /* too short to look for */
	uint64_t slots[1 << SIEVE_SLOT_BITS];
};

void sieve_add(struct sieve *sieve, const char *literal, size_t number);
uint64_t sieve_search(const struct sieve *sieve, const char *text, size_t length);
