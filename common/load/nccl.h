/* The all-reduce by NCCL or RCCL. `nccl_engine` runs all of its ranks in one process. */
#pragma once

#include "load/engine.h"

/* Two ranks in two processes on the request's one GPU, which take each other for two hosts and talk
 * over loopback. It proves the sums and the way that ranks of a fleet sweep meet; its figure says
 * nothing. `nccl_engine.find` tells whether it can run, and `result` is as for its `measure`. */
void nccl_measure_on_one_gpu(const struct load_request *request, struct load_result *result);
