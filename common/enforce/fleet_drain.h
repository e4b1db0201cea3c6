/* Draining a node from elsewhere, for a fault that it cannot see itself. Its reason is all that
 * remembers the fault, so the node stays drained until an admin resumes it. */
#pragma once

#include "cluster/slurm.h"
#include "report/reason.h"

/* Drain slurm->config->node, within drain.limit, unless it is out of service already. */
int fleet_drain(const struct slurm *slurm, const struct finding *lead, size_t others,
		struct reason *reason, struct error *err);
