/* When the health program starts a sweep. A pure function. */
#pragma once

#include "cluster/node.h"
#include "config/config.h"

/* `now` is wall-clock seconds. */
bool policy_sweep_is_due(const struct state *state, const struct slurm_node *node,
			 const struct config *config, const struct facts *facts, int64_t now);
