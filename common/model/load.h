/* What loads have measured. An engine says how its load ended; check/ says what that means. */
#pragma once

#include "base/macros.h"
#include "model/benchmarks.h"
#include "model/tallies.h"

#define SOFTWARE_SIZE 112
#define BUILTIN_ENGINE "builtin"
#define NCCL_ENGINE "nccl"
#define NCCL_TESTS_ENGINE "nccl-tests"

/* From the least to the most alarming. */
enum load_end {
	LOAD_OK,
	LOAD_NOT_RUN,   /* it did not start, was cut short, or lacks software or memory */
	LOAD_NOT_READY, /* the driver says that the NVLink fabric is not */
	LOAD_ERROR,
	LOAD_HUNG,  /* and died when it was killed */
	LOAD_STUCK, /* hung, and survived SIGKILL */
	LOAD_WRONG,
};

extern const char *const load_end_names[];

struct measurement {
	enum load_end end;
	double figure; /* at the largest size: GB/s, or perftest's Gb/s */
	int64_t bytes;
	char why[MESSAGE_SIZE * 3 / 4]; /* there is no figure */
};

struct measurement measurement_without_figure(enum load_end end, const char *format, ...)
	PRINTF_LIKE(2);

/* What an all-reduce must reach. */
struct sweep_floor {
	double busbw;       /* GB/s; 0 if there is none */
	const char *source; /* "config", "platform" or "history"; NULL if there is none */
};

/* A copy between two GPUs that reach each other's memory. */
struct peer_copy {
	size_t from, to;   /* places among the GPUs that were loaded */
	int64_t link_rank; /* the driver's; links of one rank are meant to be equally fast */
	struct measurement measured;
};

struct peer_copies {
	LIST_OF(struct peer_copy);
};

/* What the GPU test and the sweep measure of one GPU. */
enum gpu_figure {
	FIGURE_MEMORY_TESTED,
	FIGURE_MEMORY_RATE,
	FIGURE_UPLOAD_RATE,
	FIGURE_DOWNLOAD_RATE,
	FIGURE_PEER_RATE,
	FIGURE_COMPUTE_RATE,
	FIGURE_CLOCK,
	FIGURE_POWER,
	FIGURE_POWER_LIMIT,
	FIGURE_TEMPERATURE,
	FIGURE_SMS_TESTED,
	FIGURE_ECC_CORRECTED,
	FIGURE_ECC_UNCORRECTED,
	FIGURE_COUNT
};

/* Public: each is a key in JSON and a label in the metrics, and ends in its unit. */
extern const char *const gpu_figure_keys[FIGURE_COUNT];

/* `figures` holds thousandths, by key. */
void figure_set(struct tallies *figures, enum gpu_figure figure, double value);
bool figure_known(const struct tallies *figures, enum gpu_figure figure);

/* 0 if it is not known. */
double figure_get(const struct tallies *figures, enum gpu_figure figure);

/* One look at a GPU while it is being loaded. */
struct gpu_sample {
	struct fact clock_mhz;
	struct fact power_mw;
	struct fact power_limit_mw; /* the one that is enforced */
	struct fact temperature;
	struct fact ecc_corrected; /* counters that only rise while the driver stays loaded */
	struct fact ecc_uncorrected;
};

/* The higher of the two middle values, or 0 if there are none. Sorts them. */
double upper_median(double *values, size_t count);
