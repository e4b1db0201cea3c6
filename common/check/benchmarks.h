/* What a run of nccl-tests or perftest shows, for `explain` and the probes alike. */
#pragma once

#include "config/platforms.h"
#include "model/facts.h"
#include "model/load.h"

/* Smaller messages do not fill a link. */
#define RDMA_JUDGED_BYTES (1 << 20)

/* `run` is one of `all`, or NULL if the text has none. */
struct measurement measurement_of_collective(const struct benchmarks *all,
					     const struct collective_run *run);
struct measurement measurement_of_transfer(const struct benchmarks *all,
					   const struct rdma_run *run);

/* NCCL's failed completions in one sentence; empty if there are none. */
struct note completions_describe(const struct benchmarks *all);

/* Note what to test next, after failed completions. */
void completions_advise(struct facts *facts);

/* Like "timed out on RDMA (status 12)". */
struct note completion_words(int64_t status);
