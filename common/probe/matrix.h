/* The cells of `probe sweep --full`, and how they are shown. */
#pragma once

#include "probe/probe.h"

struct matrix_cell {
	const char *test;
	int64_t gpus;
	struct cell figures;
};

struct matrix {
	LIST_OF(struct matrix_cell);
	struct words commands; /* each as it was run, with its GPUs */
	struct words left_out; /* flags that some build lacks */
	struct words versions;
};

/* To the run's text and figures, and to any manifest file. */
void matrix_report(const struct matrix *matrix, struct probe_run *run);
