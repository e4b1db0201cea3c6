/* What an admin should do about a fault, and what will then close it. */
#pragma once

#include "config/config.h"
#include "state/state.h"

const char *report_fix(const struct finding *finding);

/* It completes "clears by", and must follow the rules of state/faults.c. */
struct note report_what_clears(const struct fault *fault, const struct inventory *inventory,
			       const struct config *config);
