#include "base/sieve.h"

#include <string.h>

/* Four bytes are looked up at every second place, so a literal is entered at two offsets. */
#define GRAM sizeof(uint32_t)
#define STRIDE 2
#define SET_OF(slot) ((slot) >> (SIEVE_SLOT_BITS - SIEVE_SET_BITS))

static size_t slot_of(const char *bytes)
{
	uint32_t gram = 0;

	memcpy(&gram, bytes, GRAM);
	return (uint32_t)(gram * 0x9e3779b1U) >> (32 - SIEVE_SLOT_BITS);
}

void sieve_add(struct sieve *sieve, const char *literal, size_t number)
{
	if (strlen(literal) < GRAM + STRIDE - 1) {
		sieve->always |= SIEVE_BIT(number);
		return;
	}
	for (size_t offset = 0; offset < STRIDE; offset++) {
		const size_t slot = slot_of(literal + offset);

		sieve->taken[slot] = true;
		sieve->sets[SET_OF(slot)] |= SIEVE_BIT(number);
	}
}

uint64_t sieve_search(const struct sieve *sieve, const char *text, size_t length)
{
	uint64_t found = sieve->always;

	for (size_t at = 0; at + GRAM <= length; at += STRIDE) {
		const size_t slot = slot_of(text + at);

		if (sieve->taken[slot])
			found |= sieve->sets[SET_OF(slot)];
	}
	return found;
}
