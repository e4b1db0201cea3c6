/* A stand-in for the few calls of libcuda.so.1 that list devices. It is linked into the stand-in
 * NVML, and orders the same GPUs as the real driver does: the fastest first, by the knob "speed".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "knobs.h"

#define EXPORT __attribute__((visibility("default")))
#define NO_DEVICE 100
#define INVALID_DEVICE 101

EXPORT int cuInit(unsigned int flags);
EXPORT int cuDeviceGetCount(int *count);
EXPORT int cuDeviceGet(int *device, int ordinal);
EXPORT int cuDeviceGetPCIBusId(char *text, int size, int device);

static struct gpu_name visible[MOST_GPUS];
static int visible_count;

static int fastest_first(const void *a, const void *b)
{
	long long speeds[2] = { 0 };

	knob_number(a, "speed", &speeds[0]);
	knob_number(b, "speed", &speeds[1]);
	return speeds[0] != speeds[1] ? (int)(speeds[1] - speeds[0]) : strcmp(a, b);
}

int cuInit(unsigned int flags)
{
	const char *order = getenv("CUDA_DEVICE_ORDER");
	const char *chosen = getenv("CUDA_VISIBLE_DEVICES");
	struct gpu_name all[MOST_GPUS];
	const int count = (int)knobs_list_gpus(all);
	long long ignored = flags;

	if (!order || strcmp(order, "PCI_BUS_ID") != 0)
		qsort(all, (size_t)count, sizeof(all[0]), fastest_first);
	for (int i = 0; i < count && (!chosen || *chosen); i++) {
		char *end = NULL;
		const long index = chosen ? strtol(chosen, &end, 10) : i;

		if (index < 0 || index >= count)
			break;
		visible[visible_count++] = all[index];
		chosen = chosen ? end + (*end == ',') : NULL;
	}
	return visible_count ? (int)knob_number(".", "cuda_init", &ignored) : NO_DEVICE;
}

int cuDeviceGetCount(int *count)
{
	*count = visible_count;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return ordinal < visible_count ? 0 : INVALID_DEVICE;
}

int cuDeviceGetPCIBusId(char *text, int size, int device)
{
	snprintf(text, (size_t)size, "%s", visible[device].address);
	return 0;
}
