/* A simulated GPU that holds memory and runs the product's kernels, for the stand-ins of CUDA, HIP
 * and NCCL. Work is done at once, and charged to a clock of the GPU's own, which its events read.
 * So rates are exact, and a burn takes no real time.
 *
 * Knobs under nvml/ADDRESS/:
 *   cuda_context, cuda_module   the results of opening it, and of loading the kernels
 *   cuda_memory, cuda_kernel    those of allocating, and of waiting
 *   cuda_flips                  the bits of a memory cell that are stuck
 *   cuda_miscalculates          like that behaviour
 *   cuda_interprets             run the PTX that was loaded, and list each kernel in
 * nvml/interpreted cuda_free_mib (4), cuda_sms (4), cuda_no_peers, upload_gb_s (55), loaded_speed
 *
 * Under load/ADDRESS/, read when a process opens the GPU:
 *   percent, memory_percent     of the healthy speed
 *   behaviour                   errs, hangs, miscalculates or diverges
 *   stuck_bit                   "BIT [LEVEL [SM [FORMAT]]]", in the results of one SM
 *   stuck_cell                  like cuda_flips
 *   ecc_cell                    the counter of NVML that rises when its memory is used
 *   slow_link, bad_link         a peer's address
 *
 * load/seconds makes each load last so long in real time. load/runs gets "start TIME builtin PID",
 * nvml/calls gets "context ADDRESS", and NVML lists the process for as long as it lives. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "knobs.h"
#include "load/builtin/gpu_api.h"
#include "load/builtin/kernels.h"

#define EXPORTED __attribute__((visibility("default")))

enum gpu_error {
	INVALID_VALUE = 1,
	OUT_OF_MEMORY = 2,
	NO_DEVICE = 100,
	INVALID_DEVICE = 101,
	INVALID_CONTEXT = 201,
	INVALID_PTX = 218,
	NOT_FOUND = 500,
	ILLEGAL_ADDRESS = 700,
	UNKNOWN_ERROR = 999,
};

struct stuck_bit {
	int bit; /* -1 for none */
	int level;
	int sm;
	int format; /* an enum number_format, or -1 for all */
};

struct sim_gpu {
	char address[16];
	double clock_s;
	unsigned int error; /* of a kernel, which every later wait returns */
	unsigned int peers; /* a bit for each GPU whose memory it may reach */
	size_t free_bytes;
	const char *ptx; /* if it is interpreted */
	unsigned int sms;
	bool is_open;

	uint32_t stuck_cell_bits, flipped_result_bits;
	long long percent, memory_percent, upload_gb_s;
	char behaviour[32];
	struct stuck_bit stuck;
	char slow_link[32], bad_link[32];
	uint32_t *stuck_cell;
};

/* Those that the process sees, by ordinal. */
extern struct sim_gpu sim_gpus[MOST_GPUS];
extern int sim_gpu_count;

/* NULL until one is selected. */
extern struct sim_gpu *sim_current;

unsigned int sim_open(struct sim_gpu *gpu);

/* Wait for the current GPU: this is where it errs or hangs. */
unsigned int sim_wait(void);

/* A number of nvml/ADDRESS/, or of load/DEVICE/. */
long long sim_knob(const struct sim_gpu *gpu, const char *name, long long usual);
long long sim_load_knob(const char *device, const char *name, long long usual);
void sim_load_text(const char *device, const char *name, char *text, size_t size);

/* `owner` is NULL for pinned memory of the host. */
unsigned int sim_allocate(struct sim_gpu *owner, size_t bytes, gpu_address *address);
unsigned int sim_release(gpu_address address);

/* NULL unless the range lies within one allocation. `owner` may be NULL. */
void *sim_memory(gpu_address address, size_t bytes, struct sim_gpu **owner);

/* The same for a kernel of the current GPU, which reaches only its own, pinned and peers' memory.
 */
void *sim_reach(gpu_address address, size_t bytes);

/* To be called after a GPU's memory has been written. */
void sim_apply_stuck_cells(void);

bool sim_miscalculates(const struct sim_gpu *gpu);

/* Between two GPUs, either of which may be NULL for the host, or within one. */
double sim_gb_s(const struct sim_gpu *from, const struct sim_gpu *to);

/* The id of a GPU's SM. As on real ones, they have gaps: 0, 1, 76, 77... */
unsigned int sim_sm_id(unsigned int index);

/* kernels.c: run the product's kernel of that name, built for the host, on the current GPU.
 * `formats` is a mask of enum number_format. */
unsigned int sim_launch(const char *kernel, unsigned int formats, unsigned int blocks,
			const void *job);

/* ptx_launch.c: run it from the current GPU's PTX. `format` is a solver's, and otherwise -1. */
bool sim_interpret(const char *kernel, int format, unsigned int blocks, const void *job);
