/* Which GPUs of a running job do not work as their peers do. One reading is only a hint, and
 * changes no verdict. */
#pragma once

#include <jansson.h>

/* Give each such item of the report's `gpus` an "activity": "idle" or "stalled". */
void job_activity_mark(json_t *gpus);
