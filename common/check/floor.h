/* What `probe sweep` runs on, and what it must reach. */
#pragma once

#include "check/check.h"

/* Why a probe cannot load this GPU; NULL if it can. */
const char *gpu_why_unfit(const struct gpu *gpu);

/* The kind of a sweep at this size over all the GPUs that are fit. */
struct good_sweep sweep_kind(const struct facts *facts, int64_t bytes);

/* Make it that of another engine than nccl-tests. Each has floors of its own. */
void sweep_kind_set_engine(struct good_sweep *kind, const char *engine, bool over_network,
			   const struct facts *facts, const char *version);

/* Whether a failure goes against the site's own tool or floor, and so needs no earlier pass. */
bool sweep_is_sites_own(const struct evidence *evidence, const struct good_sweep *kind,
			const struct measurement *measured);

/* The config's; or else the higher of the platform's and a share of the node's own good runs. */
struct sweep_floor sweep_floor(const struct evidence *evidence, const struct good_sweep *kind);
