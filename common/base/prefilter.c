#include "base/prefilter.h"

#include <string.h>

/* Four bytes are looked up at every second place, so a literal is entered at two offsets. */
#define GRAM sizeof(uint32_t)
#define STRIDE 2
#define CHAIN_OF(slot) ((slot) >> (PREFILTER_SLOT_BITS - PREFILTER_CHAIN_BITS))

static size_t slot_of(const char *bytes)
{
	uint32_t gram = 0;

	memcpy(&gram, bytes, GRAM);
	return (uint32_t)(gram * 0x9e3779b1U) >> (32 - PREFILTER_SLOT_BITS);
}

void prefilter_add(struct prefilter *prefilter, const char *literal, size_t number)
{
	const size_t length = strlen(literal);

	if (length < PREFILTER_SHORTEST || prefilter->count + STRIDE >= PREFILTER_ENTRIES) {
		prefilter->always |= PREFILTER_BIT(number);
		return;
	}
	for (uint8_t offset = 0; offset < STRIDE; offset++) {
		const size_t slot = slot_of(literal + offset);
		uint16_t *chain = &prefilter->chains[CHAIN_OF(slot)];

		prefilter->taken[slot] = true;
		prefilter->entries[++prefilter->count] =
			(struct prefilter_entry){ literal, (uint32_t)length, *chain, offset,
						  number % 64 };
		*chain = (uint16_t)prefilter->count;
	}
}

static uint64_t confirm(const struct prefilter *prefilter, const char *text, size_t at,
			size_t length)
{
	uint64_t found = 0;

	for (size_t i = prefilter->chains[CHAIN_OF(slot_of(text + at))]; i;
	     i = prefilter->entries[i].next) {
		const struct prefilter_entry *entry = &prefilter->entries[i];
		const size_t start = at - entry->offset;
		const size_t last = entry->length - 1;

		if (at >= entry->offset && start + last < length &&
		    text[start + last] == entry->literal[last] &&
		    memcmp(text + start, entry->literal, last) == 0)
			found |= PREFILTER_BIT(entry->bit);
	}
	return found;
}

static uint64_t taken_at(const struct prefilter *prefilter, const char *text, size_t place)
{
	return (uint64_t)prefilter->taken[slot_of(text + place * STRIDE)] << place;
}

/* The hits are gathered without a branch, and confirmed afterwards. */
uint64_t prefilter_search(const struct prefilter *prefilter, const char *text, size_t length)
{
	const size_t places = length < GRAM ? 0 : (length - GRAM) / STRIDE + 1;
	uint64_t found = prefilter->always;

	for (size_t first = 0; first < places; first += 64) {
		const size_t count = places - first < 64 ? places - first : 64;
		const char *part = text + first * STRIDE;
		uint64_t hits = 0;
		size_t place = 0;

		for (; place + 4 <= count; place += 4) {
			const char *four = part + place * STRIDE;

			hits |= (taken_at(prefilter, four, 0) + taken_at(prefilter, four, 1) +
				 taken_at(prefilter, four, 2) + taken_at(prefilter, four, 3))
				<< place;
		}
		for (; place < count; place++)
			hits |= taken_at(prefilter, part, place);
		for (; hits; hits &= hits - 1)
			found |= confirm(prefilter, text,
					 (first + (size_t)__builtin_ctzll(hits)) * STRIDE, length);
	}
	return found;
}
