/* Giving the processes of an ended job time to go. Private to survey/. */
#pragma once

#include "read/reader.h"
#include "survey/survey.h"

/* Read each GPU that has leftovers again, until it has none or the grace is over. Returns the
 * milliseconds that this took, which are none on a GPU that is free. */
int64_t grace_wait(struct survey *survey, const struct setup *setup, const struct source *source,
		   const struct survey_request *request, struct deadline deadline);
