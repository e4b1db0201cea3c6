/* A health run in Prometheus's text format. docs/metrics.md describes each series. */
#pragma once

#include "report/report.h"

struct run_figures {
	int64_t ended; /* wall-clock seconds */
	int64_t took_ms;
	bool past_limit;
	struct fact drained; /* by us; absent if Slurm could not be asked */
};

/* The caller frees the text. */
char *metrics_format(const struct report *report, const struct state *state,
		     const struct run_figures *run);
