/* What a run of nccl-tests or perftest shows, for `explain` and the probes alike. */
#pragma once

#include "check/check.h"
#include "model/load.h"

/* `run` is one of `all`, or NULL if the text has none. */
struct measurement measurement_of_collective(const struct benchmarks *all,
					     const struct collective_run *run);
struct measurement measurement_of_transfer(const struct benchmarks *all,
					   const struct rdma_run *run);

/* Of a collective of the full sweep, which has no floor. `stuck`: a load has survived SIGKILL. */
void collective_judge_series(const struct evidence *evidence, const char *test, size_t gpus,
			     const struct measurement *measured, bool stuck,
			     struct findings *findings);

/* NCCL's failed completions in one sentence; empty if there are none. */
struct note completions_describe(const struct benchmarks *all);

/* Note what to test next, after failed completions. */
void completions_advise(struct facts *facts);

/* Like "timed out on RDMA (status 12)". */
struct note completion_words(int64_t status);
