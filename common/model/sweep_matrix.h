/* What `probe sweep --full` was asked for, and what it has measured. */
#pragma once

#include "base/words.h"
#include "model/benchmarks.h"

#define MOST_MATRIX_ITEMS 16

struct numbers {
	int64_t items[MOST_MATRIX_ITEMS]; /* ascending */
	size_t count;
};

struct matrix_cell {
	const char *test;
	int64_t gpus;
	struct cell figures;
};

struct sweep_matrix {
	LIST_OF(struct matrix_cell);
	struct numbers world_sizes;
	struct numbers sizes;
	int64_t cycles;
	const char *gpu_model;
	struct words commands; /* each as it was run, with its GPUs */
	struct words left_out; /* flags that some build lacks */
	struct words versions;
};
