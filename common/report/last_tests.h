/* When the node was last loaded, and what it reached: the state's record of the GPU test and the
 * sweep. */
#pragma once

#include <stdio.h>

#include "config/config.h"
#include "state/state.h"

/* Like "2026-03-01T14:05:00Z, ok: 612 to 618 TFLOP/s, ...". Empty if there was none. */
struct note report_last_gpu_test(const struct state *state);
struct note report_last_sweep(const struct state *state);

/* Prints nothing of a node that has had no try. */
void report_print_last_tests(const struct state *state, const struct config *config, FILE *out);

json_t *report_last_tests_to_json(const struct state *state, const struct config *config);
