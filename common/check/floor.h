/* What `probe sweep` runs on, and what it must reach. */
#pragma once

#include "check/check.h"

struct sweep_floor {
	double busbw;       /* GB/s; 0 if there is none */
	const char *source; /* "config", "platform" or "history"; NULL if there is none */
};

/* Why a probe cannot load this GPU; NULL if it can. */
const char *gpu_why_unfit(const struct gpu *gpu);

/* The kind of a sweep at this size over all the GPUs that are fit. */
struct good_sweep sweep_kind(const struct facts *facts, int64_t bytes);

/* The config's; or else the higher of the platform's and a share of the node's own good runs. */
struct sweep_floor sweep_floor(const struct evidence *evidence, const struct good_sweep *kind);
