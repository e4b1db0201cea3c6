/* The GPU test's arithmetic. A function that returns false has set the driver's `trouble`. */
#pragma once

#include "load/builtin/session.h"

struct compute_test {
	const struct session *session;
	const struct source *source;
	struct gpu *found; /* receives the figures */
	gpu_address problems;
};

bool compute_prepare(struct compute_test *test);

/* Fresh problems in each format that the GPU has, on every SM. */
bool compute_known_answers(const struct compute_test *test);

/* Multiply as fast as the GPU can for so long, and check that too. The rate is that of the second
 * half, when the clocks have settled. */
bool compute_burn(const struct compute_test *test, double seconds);
