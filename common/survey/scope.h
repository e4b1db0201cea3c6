/* Which devices are a job's. Private to survey/. */
#pragma once

#include "read/reader.h"
#include "survey/survey.h"

/* Fill survey->job_devices, from the prolog's `record` unless that is NULL, and put every other
 * device out of scope. A job whose GPUs cannot be told is taken to hold all that they could be,
 * and a note says why. */
void scope_to_job(struct survey *survey, const struct source *source,
		  const struct job_record *record, struct deadline deadline);

/* Give each GPU its first GRES index, or note why that cannot be done. */
void scope_number_gres(const struct source *source, struct deadline deadline, struct error *why);
