/* Which devices are a job's. Private to survey/. */
#pragma once

#include "read/reader.h"
#include "survey/survey.h"

/* Fill survey->job_devices, and put every other device out of scope. Where the job's GRES indexes
 * cannot be mapped, it is taken to hold every GPU, and a note says why. */
void scope_to_job(struct survey *survey, const struct source *source, const struct job *job);

/* Give each GPU its GRES index, or note why that cannot be done. */
void scope_number_gres(const struct source *source, struct error *why);
