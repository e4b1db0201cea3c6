/* The GPU test, which needs only the driver: one child for each GPU, all at once. */
#pragma once

#include "base/deadline.h"
#include "load/engine.h"

struct gpu_test_plan {
	/* Without it: known answers, and patterns over a little memory. With it: those over most of
	 * the memory, a burn, the rates, and the PCIe links as they are under load. */
	bool full;
	int64_t burn_s; /* go on for so long; 0 for once */
	struct deadline deadline;
};

/* Set each GPU's `test_end`, `test_trouble` and `figures`, and the speeds of its links. */
void gpu_test_run(const struct load_request *request, const struct gpu_test_plan *plan);
