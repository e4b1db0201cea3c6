/* Numbers in the binary records of drivers and firmware. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `size` is at most 8, and `bytes` need not be aligned. */
static inline uint64_t little_endian(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | bytes[size];
	return value;
}
