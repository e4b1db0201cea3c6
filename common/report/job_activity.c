#include "report/job_activity.h"

#include <stdbool.h>

#define IDLE_PERCENT 5
#define BUSY_PERCENT 50
#define SPINNING_PERCENT 95

/* -1 if it was not read. */
static json_int_t percent(const json_t *gpu, const char *key)
{
	const json_t *value = json_object_get(gpu, key);

	return json_is_integer(value) ? json_integer_value(value) : -1;
}

void job_activity_mark(json_t *gpus)
{
	size_t busy = 0;

	for (size_t i = 0; i < json_array_size(gpus); i++)
		busy += percent(json_array_get(gpus, i), "utilization_percent") >= BUSY_PERCENT;
	for (size_t i = 0; i < json_array_size(gpus); i++) {
		json_t *gpu = json_array_get(gpus, i);
		const json_int_t use = percent(gpu, "utilization_percent");
		/* A collective that waits for a peer spins on a flag, and moves no data. */
		const bool spins =
			use >= SPINNING_PERCENT && percent(gpu, "memory_utilization_percent") == 0;

		if (spins)
			json_object_set_new(gpu, "activity", json_string("stalled"));
		else if (busy && use >= 0 && use <= IDLE_PERCENT)
			json_object_set_new(gpu, "activity", json_string("idle"));
	}
}
