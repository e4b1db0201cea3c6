/* probe.lock, which is held while a probe runs. Whoever undrains the node takes it first, so that
 * no job is let in beside a probe. The kernel frees it when its holder dies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Returns a descriptor whose closing unlocks. err->code is EBUSY if the lock is held. */
int probe_lock_try(const char *folder, struct error *err);

/* In place of a job: an automatic test that has drained nothing, and so has nothing to undo. */
#define PROBE_GIVES_WAY (-1)

/* The same for a probe, which waits out an undrain, and leaves its pid for probe_lock_evict.
 * `job` is the allocation that it runs in, 0, or PROBE_GIVES_WAY. */
int probe_lock_take(const char *folder, int64_t job, struct error *err);

/* load.lock, which a probe holds as well for as long as a load of its may be alive. It must look
 * for a signal after it has this, and before it starts one. Returns a descriptor, likewise. */
int probe_lock_loads(const char *folder, struct error *err);

/* Stop any probe that is not in this job's allocation, and wait up to `grace_ms` for its loads to
 * be gone. One that may have drained the node also gets a few seconds to end.
 * Returns whether there was one. */
bool probe_lock_evict(const char *folder, int64_t job, int64_t grace_ms);

/* Likewise, but only an automatic test that has drained nothing. */
bool probe_lock_evict_test(const char *folder, int64_t grace_ms);
