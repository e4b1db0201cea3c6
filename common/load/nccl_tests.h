/* Running nccl-tests or rccl-tests, and trusting no more of a run than it proves. */
#pragma once

#include "check/benchmarks.h"
#include "load/tool.h"
#include "parse/nccl_text.h"

#define NCCL_TESTS_SOURCE                                                                        \
	"build github.com/NVIDIA/nccl-tests, or ROCm/rccl-tests for AMD, and set probe.path to " \
	"its build folder"

/* A run of nccl-tests, and what it printed. */
struct collective_output {
	struct benchmarks benchmarks;
	struct nccl_text text;
};

/* Have the tool's output parsed into `output`, which must stay where it is. */
void collective_expect(struct tool_run *tool, struct collective_output *output);

/* Append the arguments of a short all-reduce over so many GPUs, with data checking. */
void collective_add_short_sweep(struct tool_run *tool, int64_t bytes, size_t gpus);

/* A figure only if the run ended well, checked its data, and had the ranks that were asked for. */
struct measurement collective_read(const struct tool_run *tool,
				   const struct collective_output *output, size_t ranks);
