/* Whether a load may run on a node that stays in service. */
#pragma once

#include "survey/setup.h"

/* Fails, saying what is amiss, unless Slurm is known to run our prolog before every job on this
 * node, with our state directory. That needs no earlier job. `settings` are the controller's. */
int prolog_require_eviction(const struct setup *setup, const json_t *settings, struct error *err);

/* Whether a slurmstepd of this node is alive. Slurm shows a node with a suspended job as idle, and
 * resumes the job with no prolog. */
bool prolog_node_has_step(const struct config *config, const json_t *settings);
