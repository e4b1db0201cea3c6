/* Degraded states that come and go, and so never last for enough health runs in a row. */
#pragma once

#include "state/faults.h"

struct flicker {
	char check[CHECK_NAME_SIZE];
	struct device device;
	int64_t onsets;
	int64_t quiet_runs; /* since it last showed */
};

struct flickers {
	LIST_OF(struct flicker);
};

/* Count a health run. A state that has now set in more often than `run` would have to see it in a
 * row becomes active at once. */
void flickers_count_health_run(struct flickers *flickers, struct faults *faults,
			       const struct findings *findings, const struct sighting *run);
