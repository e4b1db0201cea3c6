/* The short record of its open faults that a node keeps in Slurm, for `fleet status`. */
#pragma once

#include "cluster/slurm.h"
#include "enforce/outcome.h"

/* Bring the record up to date with outcome->state and the history. Calls Slurm only if it differs
 * from the one in outcome->node, which it then reads again. A failure is logged, and left to the
 * next run. */
void node_record_publish(const struct slurm *slurm, struct outcome *outcome);
