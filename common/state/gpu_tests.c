#include "state/gpu_tests.h"

#include <string.h>

#include "base/text.h"

const struct gpu_test_record *gpu_tests_find(const struct gpu_test_records *records,
					     const struct device *gpu)
{
	LIST_EACH (record, records)
		if (device_same_place(&record->gpu, gpu) && !device_other_part(&record->gpu, gpu))
			return record;
	return NULL;
}

struct gpu_test_record *gpu_tests_open(struct gpu_test_records *records, const struct device *gpu,
				       const char *software)
{
	struct gpu_test_record *found = NULL;

	LIST_REMOVE_IF(record, records,
		       device_same_place(&record->gpu, gpu) &&
			       device_other_part(&record->gpu, gpu));
	LIST_EACH (record, records)
		if (device_same_place(&record->gpu, gpu))
			found = record;
	if (!found)
		found = LIST_APPEND(records);
	found->gpu = *gpu;
	if (strcmp(found->software, software) != 0) {
		found->passed_short = found->passed_full = false;
		found->best.count = found->second_best.count = 0;
		TEXT_COPY(found->software, software);
	}
	return found;
}

static bool is_gone(const struct gpu_test_record *record, const struct facts *facts)
{
	const struct gpu *gpu = facts_find_gpu(facts, record->gpu.pci);

	if (!gpu)
		return fact_true(facts->host.bus_listed);

	const struct device now = gpu_device(gpu);

	return device_other_part(&record->gpu, &now);
}

void gpu_tests_drop_gone(struct gpu_test_records *records, const struct facts *facts)
{
	LIST_REMOVE_IF(record, records, is_gone(record, facts));
}

static void forget_figures(struct tallies *figures, const char *check)
{
	const struct tallies before = *figures;

	figures->count = 0;
	for (enum gpu_figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_known(&before, figure) &&
		    strcmp(check, figure == FIGURE_PEER_RATE ? SWEEP_CHECK : GPU_TEST_CHECK) != 0)
			figure_set(figures, figure, figure_get(&before, figure));
}

void gpu_tests_forget_figures(struct gpu_test_records *records, const char *check)
{
	LIST_EACH (record, records) {
		forget_figures(&record->best, check);
		forget_figures(&record->second_best, check);
	}
}
