/* An `unknown` drains nothing, so one that lasts must be told. Private to enforce/. */
#pragma once

#include "enforce/outcome.h"

/* Count a health run. Adds one event for all that have just reached notify.unknown_runs. */
void blind_spots_count(struct blind_spots *spots, struct outcome *outcome,
		       const struct config *config);
