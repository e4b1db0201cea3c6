/* What a node remembers of its collective sweeps. */
#pragma once

#include "base/list.h"
#include "model/finding.h"
#include "model/load.h"

struct good_sweep {
	char engine[32];
	char software[SOFTWARE_SIZE]; /* empty for nccl-tests, which the site keeps */
	char library[64];
	char model[MODEL_SIZE];
	int64_t gpus;
	int64_t bytes;
	int64_t busbw_mb_s;
};

/* The last sweep, however it ended. */
struct sweep_record {
	int64_t at;         /* wall-clock seconds; 0 if there was none */
	struct fact status; /* enum status */
	char engine[32];    /* empty if no all-reduce was run */
	int64_t bytes;
	int64_t busbw_mb_s; /* 0 if none was measured */
};

struct good_sweeps {
	LIST_OF(struct good_sweep);
};

/* Keep the best few of each kind, so that a slow decline cannot drag the floor down with it. */
void good_sweeps_add(struct good_sweeps *sweeps, const struct good_sweep *sweep);

/* In GB/s, of those of the same kind and size as `like`; 0 if there are none. */
double good_sweeps_median(const struct good_sweeps *sweeps, const struct good_sweep *like);

/* Whether one with the engine, software and GPUs of `like` has passed, at any size. */
bool good_sweeps_have(const struct good_sweeps *sweeps, const struct good_sweep *like);
