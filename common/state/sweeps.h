/* What a node remembers of its collective sweeps. */
#pragma once

#include "base/list.h"
#include "model/device.h"
#include "model/fact.h"

struct good_sweep {
	char model[MODEL_SIZE];
	int64_t gpus;
	int64_t bytes;
	int64_t busbw_mb_s;
};

struct good_sweeps {
	LIST_OF(struct good_sweep);
};

/* Keep the best few of each kind, so that a slow decline cannot drag the floor down with it. */
void good_sweeps_add(struct good_sweeps *sweeps, const struct good_sweep *sweep);

/* In GB/s, of those with the model, GPUs and size of `like`; 0 if there are none. */
double good_sweeps_median(const struct good_sweeps *sweeps, const struct good_sweep *like);
