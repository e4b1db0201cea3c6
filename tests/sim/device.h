/* The GPUs' device files, dev/nvidiaN of the simulated node, and what the kernel's driver does when
 * one is opened. Both stand-ins go through here. The knobs, beside "minor":
 *   open       hang, stuck, crash, sleep MS, or "error ERRNO"
 *   start_ms   how long a GPU that no process has open takes to start, as without persistence mode
 *   probe_ms   for how long after such a start its fabric probe is in progress
 * nvml/opens gets the GPU's address at each open, and nvml/starts at each start. */
#pragma once

#include <stdbool.h>

struct gpu_file {
	const char *gpu;
	int fd;
	long long cold_since_ms; /* 0 unless this open has to start the GPU */
};

/* The half of an open that cannot block. Fails with EACCES if the file is hidden from us. */
int device_open(struct gpu_file *device, const char *gpu);

/* The other half. GPUs start `in_turn` up to driver 535, and side by side later. Returns 0 or an
 * errno value. */
int device_await(struct gpu_file *device, bool in_turn);

bool device_is_probing_fabric(const char *gpu);
