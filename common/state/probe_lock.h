/* probe.lock, which is held while a probe runs. Whoever undrains the node takes it first, so that
 * no job is let in beside a probe. The kernel frees it when its holder dies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Returns a descriptor whose closing unlocks. err->code is EBUSY if the lock is held. */
int probe_lock_try(const char *folder, struct error *err);

/* The same for a probe, which waits out an undrain, and leaves its pid for probe_lock_evict.
 * `job` is the allocation that it runs in, or 0. */
int probe_lock_take(const char *folder, int64_t job, struct error *err);

/* Stop any probe that is not in this job's allocation, and give it a few seconds to end.
 * Returns whether there was one. */
bool probe_lock_evict(const char *folder, int64_t job);
