/* A timed and checked all-reduce over the sizes, whoever does the summing. */
#pragma once

#include "load/builtin/collective.h"

struct all_reduce {
	struct collective *collective;
	/* Queue one sum of 32-bit words on the default stream of each of this process's GPUs. */
	bool (*queue)(const struct all_reduce *all_reduce, size_t bytes);
	void *context;
	unsigned int ranks;      /* of all processes */
	unsigned int first_rank; /* of this one, whose GPUs count up from it */
	u32 seed;                /* the same in all processes */

	size_t bytes; /* of each buffer */
	gpu_address inputs[MOST_DEVICES];
	gpu_address outputs[MOST_DEVICES];
};

/* On the GPUs, at the request's size or what they have room for. */
bool all_reduce_allocate(struct all_reduce *all_reduce);

/* Sends each size's bus bandwidth, as nccl-tests defines it. */
bool all_reduce_over_sizes(const struct all_reduce *all_reduce);
