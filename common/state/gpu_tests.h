/* What a node remembers of each GPU's tests: their figures, and the proof that the test can pass.
 */
#pragma once

#include "base/list.h"
#include "model/facts.h"
#include "model/load.h"

struct gpu_test_record {
	struct device gpu;
	/* The last test in full, however it ended. */
	int64_t tested_at; /* wall-clock seconds; 0 if there was none */
	enum status status;
	struct tallies latest; /* see figure_get */

	/* The rest holds only for these kernels and this driver. */
	char software[SOFTWARE_SIZE];
	bool passed_short;
	bool passed_full;
	struct tallies best;        /* of the tests that passed */
	struct tallies second_best; /* which one lucky run cannot raise */
};

struct gpu_test_records {
	LIST_OF(struct gpu_test_record);
};

/* The record of this part in this place, or NULL. */
const struct gpu_test_record *gpu_tests_find(const struct gpu_test_records *records,
					     const struct device *gpu);

/* Likewise, but a new one takes the place of another part's. What it knew of other software is
 * forgotten. */
struct gpu_test_record *gpu_tests_open(struct gpu_test_records *records, const struct device *gpu,
				       const char *software);

/* Drop the records of the GPUs that the node no longer has, nor expects. */
void gpu_tests_drop_gone(struct gpu_test_records *records, const struct facts *facts);

/* Forget the past figures that `check`, the GPU test or the sweep, is judged by. */
void gpu_tests_forget_figures(struct gpu_test_records *records, const char *check);
