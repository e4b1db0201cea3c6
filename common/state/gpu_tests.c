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
