/* An interpreter of PTX, so that a stand-in GPU can run the very text that a real one is given. It
 * knows only what our kernels need. Anything else is an error, and is never skipped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ptx_module;
struct ptx_kernel;

struct ptx_error {
	char text[200];
};

/* The SM that runs a block. */
struct ptx_sm {
	unsigned int id;
	/* Where these bytes of the GPU's memory are; NULL unless all of them are allocated. */
	void *(*locate)(uint64_t address, size_t size);
	/* If set, each result of an fma or mma instruction goes through this. */
	uint64_t (*alter_result)(uint64_t bits);
};

struct ptx_launch {
	const struct ptx_kernel *kernel;
	const void *parameter;
	unsigned int blocks;
	unsigned int threads; /* in a block: whole warps */
};

/* Returns NULL with `err` filled. */
struct ptx_module *ptx_module_create(const char *text, struct ptx_error *err);
void ptx_module_destroy(struct ptx_module *module);

/* NULL if there is none of that name. It lives as long as the module. */
const struct ptx_kernel *ptx_find_kernel(const struct ptx_module *module, const char *name);

/* Returns false with `err` filled, for an access that is out of bounds or misaligned, or a matrix
 * instruction that only a part of a warp reaches. */
bool ptx_run_block(const struct ptx_launch *launch, unsigned int block, const struct ptx_sm *sm,
		   struct ptx_error *err);
