/* Runs a launch of the stand-in driver in the interpreter. */
#include <stdio.h>

#include "gpu.h"
#include "ptx.h"

static void *locate(uint64_t address, size_t size)
{
	return sim_reach(address, size);
}

static uint64_t stick(uint64_t bits)
{
	const uint64_t mask = 1ULL << sim_current->stuck.bit;

	return sim_current->stuck.level ? bits | mask : bits & ~mask;
}

static bool run_blocks(const struct ptx_launch *launch, int format, struct ptx_error *err)
{
	const struct stuck_bit *stuck = &sim_current->stuck;
	const bool sticks = stuck->bit >= 0 && (stuck->format < 0 || stuck->format == format);
	bool well = launch->kernel;

	for (unsigned int block = 0; well && block < launch->blocks; block++) {
		const unsigned int id = sim_sm_id(block % sim_current->sms);
		const struct ptx_sm sm = { id, locate,
					   sticks && stuck->sm == (int)id ? stick : NULL };

		well = ptx_run_block(launch, block, &sm, err);
	}
	return well;
}

bool sim_interpret(const char *kernel, int format, unsigned int blocks, const void *job)
{
	struct ptx_error err = { "no such kernel" };
	struct ptx_module *module = ptx_module_create(sim_current->ptx, &err);
	const bool well =
		module && run_blocks(&(struct ptx_launch){ ptx_find_kernel(module, kernel), job,
							   blocks, BLOCK_THREADS },
				     format, &err);
	char line[sizeof(err.text) + 64];

	snprintf(line, sizeof(line), "%s%s%s", kernel, well ? "" : ": ", well ? "" : err.text);
	knobs_append("interpreted", line);
	ptx_module_destroy(module);
	return well;
}
