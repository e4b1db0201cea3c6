/* How a probe's result changes the state. These run under the lock. Private to enforce/. */
#pragma once

#include "enforce/remember.h"

/* Open the faults that the probe found, and close those that it has disproved. */
void probe_record_result(struct state *state, const struct observation *seen,
			 const struct probe_result *probe);

/* A GPU that has a fault, or is new, owes the GPU test and the sweep. */
void probe_record_debt(struct state *state, const struct observation *seen);

/* Whether a drain that only its reason remembers waits for no probe, for the one that has just
 * passed, or for a site's probe that the config no longer has. */
bool probe_record_satisfies(const struct observation *seen, const char *reason);
