/* The figures of the GPU test and the sweep. Each adds to the JSON's "probe", and prints the same
 * for people. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "model/facts.h"
#include "model/load.h"

/* Of the GPUs that have been tested. */
void report_gpu_tests(const struct facts *facts, json_t *figures, FILE *text);

void report_copies(struct gpu *const *gpus, size_t count, const struct peer_copies *copies,
		   json_t *figures, FILE *text);

void report_all_reduce(const char *engine, const char *version, const struct measurement *measured,
		       const struct collective_rows *sizes, struct sweep_floor floor,
		       json_t *figures, FILE *text);

void report_pair(struct gpu *const pair[2], const struct measurement *measured, json_t *figures,
		 FILE *text);

/* Like "all-reduce 468.2 GB/s at 1G, floor 280 (platform)". */
struct note describe_sweep(const char *load, const struct measurement *measured,
			   struct sweep_floor floor);
