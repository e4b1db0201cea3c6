/* The prolog's patience with a node that has just booted. Private to enforce/. */
#pragma once

#include "survey/survey.h"

/* While a link that the job needs is still training, and for up to drain.boot_wait, replace
 * `survey` each second with a fresh one. */
void boot_wait(struct survey *survey, const struct setup *setup, struct state *state,
	       struct survey_request request);
