/* What a run of nccl-tests or perftest shows, for `explain` and the probes alike. */
#pragma once

#include "config/platforms.h"
#include "model/facts.h"

/* Smaller messages do not fill a link. */
#define RDMA_JUDGED_BYTES (1 << 20)

enum showing {
	SHOWS_FIGURE,
	SHOWS_NOTHING, /* it did not start, was cut short, or communicated nothing */
	SHOWS_ERROR,
	SHOWS_WRONG_VALUES,
};

struct reading {
	enum showing shows;
	double figure; /* at the largest size: bus bandwidth in GB/s, or perftest's Gb/s */
	int64_t bytes;
	char why[MESSAGE_SIZE * 3 / 4]; /* there is no figure */
};

struct reading reading_without_figure(enum showing shows, const char *format, ...) PRINTF_LIKE(2);

/* `run` is one of `all`, or NULL if the text has none. */
struct reading reading_of_collective(const struct benchmarks *all,
				     const struct collective_run *run);
struct reading reading_of_transfer(const struct benchmarks *all, const struct rdma_run *run);

/* NCCL's failed completions in one sentence; empty if there are none. */
struct note completions_describe(const struct benchmarks *all);

/* Note what to test next, after failed completions. */
void completions_advise(struct facts *facts);

/* Like "timed out on RDMA (status 12)". */
struct note completion_words(int64_t status);
