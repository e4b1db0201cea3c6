/* Which of the health program's load tests can run on this node. It loads nothing. */
#pragma once

#include "cluster/node.h"
#include "load/engine.h"
#include "survey/setup.h"

struct probe_plan {
	size_t gpus; /* that can be loaded */
	bool gpu_test;
	const struct load_engine *sweep; /* NULL if there is to be none */
	bool site;
	struct error no_gpu_test; /* why not */
	struct error no_sweep;
};

void probe_plan_make(struct probe_plan *plan, const struct setup *setup, struct facts *facts);

/* Fails if a process is on a GPU, or may be. */
int probe_plan_require_free_gpus(const struct facts *facts, struct error *err);

/* Whether a test can run; at once or, if the node has jobs, when those have ended. */
bool probe_plan_is_feasible(const struct setup *setup, struct facts *facts,
			    const struct slurm_node *node);
