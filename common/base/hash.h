/* FNV-1a, to notice that something has changed. The saved state holds such hashes, so the function
 * must stay as it is. It does not resist an attacker. */
#pragma once

#include <stdint.h>
#include <string.h>

#define HASH_START 2166136261U

static inline uint32_t hash_bytes(uint32_t hash, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)bytes[i]) * 16777619U;
	return hash;
}

static inline uint32_t hash_text(uint32_t hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text));
}
