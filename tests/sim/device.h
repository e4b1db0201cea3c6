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
};

/* The half of an open that cannot block. Fails with EACCES if the file is hidden from us. GPUs
 * start `in_turn` up to driver 535, and side by side later. */
int device_open(struct gpu_file *device, const char *gpu, bool in_turn);

/* The other half. Returns 0 or an errno value. */
int device_await(const struct gpu_file *device);

bool device_is_probing_fabric(const char *gpu);
