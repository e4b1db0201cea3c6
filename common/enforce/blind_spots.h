/* What becomes of an `unknown` that lasts. Private to enforce/. */
#pragma once

#include "enforce/remember.h"

/* Count a health run. Adds one event for all that have just reached notify.unknown_runs. A GPU or
 * driver that the node could once read, and cannot for the third time, becomes a degraded fault. */
void blind_spots_count(struct state *state, const struct observation *seen,
		       const struct sighting *run);
