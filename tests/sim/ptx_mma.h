/* mma.sync, in which the lanes of a warp each hold fragments of D = A * B + C. */
#pragma once

#include <stdint.h>

#define WARP_LANES 32U
#define MOST_FRAGMENT_REGISTERS 4

struct ptx_mma;

/* One lane's registers. D takes the place of C. */
struct ptx_fragments {
	uint64_t a[MOST_FRAGMENT_REGISTERS];
	uint64_t b[MOST_FRAGMENT_REGISTERS];
	uint64_t c[MOST_FRAGMENT_REGISTERS];
};

struct ptx_register_counts {
	unsigned int a, b, c;
};

/* NULL for any other opcode. */
const struct ptx_mma *ptx_mma_find(const char *opcode);

struct ptx_register_counts ptx_mma_registers(const struct ptx_mma *mma);
void ptx_mma_multiply(const struct ptx_mma *mma, struct ptx_fragments lanes[WARP_LANES]);
