/* Keeping jobs off a node while a probe loads it. The hold is a drain with a mark of its own, which
 * everything else takes for a node in service: a fault replaces it, and it is never an offence. */
#pragma once

#include "cluster/slurm.h"

/* These two need the probe lock. */

/* Drain a node that is in service and idle, and read it back: a job that got in first shows then.
 * `within_limit` keeps to probe.at_once. After a failure the hold has been released. */
int probe_hold_take(const struct slurm *slurm, const char *probe, bool within_limit,
		    struct error *err);

/* Undrain the node if it is still held, and no reboot is under way. Returns 1 if it did. */
int probe_hold_release(const struct slurm *slurm, struct error *err);

/* Release a hold whose probe has ended, however it did. Returns 1 if there was one. */
int probe_hold_release_abandoned(const struct slurm *slurm, struct error *err);
