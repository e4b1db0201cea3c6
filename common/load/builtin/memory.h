/* The GPU test's work on memory. A function that returns false has set the driver's `trouble`. */
#pragma once

#include "load/builtin/session.h"

struct memory_test {
	const struct session *session;
	struct tallies *figures;
	struct {
		LIST_OF(struct pattern_job);
	} blocks;
};

/* Allocate most of the free memory, but no more than `limit`. */
bool memory_prepare(struct memory_test *test, size_t limit);

/* A fresh pattern and its inverse. All is written before any is read, so that two addresses which
 * share a cell show. */
bool memory_patterns(struct memory_test *test);

/* The rate of a copy within the GPU, reads and writes together. */
bool memory_bandwidth(const struct memory_test *test);

/* The rates to the host and back. `meanwhile` is called while the link is busy. */
bool memory_host_copies(const struct memory_test *test, void (*meanwhile)(void *context),
			void *context);
