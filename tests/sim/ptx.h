/* Runs a PTX kernel of one parameter and no branches, so that the stand-in GPU computes what the
 * kernel says and not what the product expects. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ptx_memory {
	unsigned char *bytes;
	size_t size;
	uint64_t base; /* its address on the GPU */
};

/* Returns false for an instruction that it does not know. */
bool ptx_load(const char *text);

/* Returns false for an access outside `memory`. */
bool ptx_run(unsigned int blocks, unsigned int threads, uint64_t parameter,
	     const struct ptx_memory *memory);
