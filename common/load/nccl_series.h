/* Any of nccl-tests' collectives, over given sizes and several cycles. */
#pragma once

#include <limits.h>

#include "load/engine.h"

struct collective_series {
	const char *test;     /* like "all_gather" */
	const int64_t *sizes; /* rising by one whole factor */
	size_t count;
	int64_t cycles;

	/* The engine's own, zeroed at first: what it has learnt of the collective's program. */
	char program[PATH_MAX];
	bool has_read_usage;
	char flags[64]; /* the letters that its usage lists */
};

/* Measures request->series, whose program `find` must have found. A build without -N does only one
 * of the cycles. */
extern const struct load_engine nccl_series_engine;
