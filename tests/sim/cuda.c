/* A stand-in for the few calls of libcuda.so.1 that we make. It is linked into the stand-in NVML,
 * and orders the same GPUs as the real driver does: the fastest first, by the knob "speed". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "accel/nvidia/cuda_driver.h"
#include "device.h"
#include "knobs.h"
#include "ptx.h"

#define DECLARE(symbol, ...) \
	__attribute__((visibility("default"))) unsigned int symbol(__VA_ARGS__);
CU_FUNCTIONS(DECLARE)

#define INVALID_DEVICE 101
#define INVALID_PTX 218
#define NOT_FOUND 500

static struct gpu_name visible[MOST_GPUS];
static int visible_count;
static const char *current;
static struct ptx_memory memory;
static struct timespec queue_start;
static long long queued_ns;

static int fastest_first(const void *a, const void *b)
{
	long long speeds[2] = { 0 };

	knob_number(a, "speed", &speeds[0]);
	knob_number(b, "speed", &speeds[1]);
	return speeds[0] != speeds[1] ? (int)(speeds[1] - speeds[0]) : strcmp(a, b);
}

/* By its place in `all`, or by its UUID. */
static long find_chosen(const char *chosen, const struct gpu_name *all, int count)
{
	for (int i = 0; i < count; i++) {
		char uuid[64] = "none";

		knob_text(all[i].address, "uuid", uuid, sizeof(uuid));
		if (strncmp(chosen, uuid, strlen(uuid)) == 0)
			return i;
	}
	return *chosen == 'G' ? -1 : strtol(chosen, NULL, 10);
}

/* Like NVML, it is taken to open every GPU that it can. */
static int open_all(struct gpu_name all[MOST_GPUS])
{
	const unsigned int listed = knobs_list_gpus(all);
	struct gpu_file device;
	int count = 0;

	for (unsigned int i = 0; i < listed; i++)
		if (device_open(&device, all[i].address, true) == 0 && device_await(&device) == 0)
			all[count++] = all[i];
	return count;
}

unsigned int cuInit(unsigned int flags)
{
	const char *order = getenv("CUDA_DEVICE_ORDER");
	const char *chosen = getenv("CUDA_VISIBLE_DEVICES");
	struct gpu_name all[MOST_GPUS];
	const int count = open_all(all);
	long long ignored = flags;

	if (!order || strcmp(order, "PCI_BUS_ID") != 0)
		qsort(all, (size_t)count, sizeof(all[0]), fastest_first);
	for (int i = 0; i < count && (!chosen || *chosen); i++) {
		const long index = chosen ? find_chosen(chosen, all, count) : i;

		if (index < 0 || index >= count)
			break;
		visible[visible_count++] = all[index];
		if (chosen)
			chosen = strchr(chosen, ',') ? strchr(chosen, ',') + 1 : "";
	}
	return visible_count ? knob_number(".", "cuda_init", &ignored) : CU_ERROR_NO_DEVICE;
}

unsigned int cuDeviceGetCount(int *count)
{
	*count = visible_count;
	return CU_SUCCESS;
}

unsigned int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return ordinal < visible_count ? CU_SUCCESS : INVALID_DEVICE;
}

unsigned int cuDeviceGetPCIBusId(char *text, int size, int device)
{
	snprintf(text, (size_t)size, "%s", visible[device].address);
	return CU_SUCCESS;
}

static unsigned int result_of(const char *knob)
{
	long long ignored = 0;

	return knob_number(current, knob, &ignored);
}

unsigned int cuCtxCreate_v2(cu_context *context, unsigned int flags UNUSED, int device)
{
	char call[64];

	current = visible[device].address;
	*context = NULL;
	snprintf(call, sizeof(call), "context %s", current);
	knobs_record(call);

	long long mode = 0;

	/* As cuda.h says of the compute mode PROHIBITED. */
	knob_number(current, "compute_mode", &mode);
	return mode == 2 ? 999 : result_of("cuda_context");
}

unsigned int cuCtxDestroy_v2(cu_context context UNUSED)
{
	free(memory.bytes);
	return CU_SUCCESS;
}

unsigned int cuCtxSynchronize(void)
{
	const long long end_ns = queue_start.tv_nsec + queued_ns;
	const struct timespec end = { queue_start.tv_sec + end_ns / 1000000000,
				      end_ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
	queued_ns = 0;
	return result_of("cuda_kernel");
}

unsigned int cuMemAlloc_v2(cu_address *address, size_t size)
{
	memory = (struct ptx_memory){ calloc(1, size), size, 0x7f0000000000 };
	*address = memory.base;
	return result_of("cuda_memory");
}

unsigned int cuMemcpyHtoD_v2(cu_address to, const void *from, size_t size)
{
	long long stuck_bits = 0;

	memcpy(memory.bytes + (to - memory.base), from, size);
	knob_number(current, "cuda_flips", &stuck_bits);
	memory.bytes[memory.size / 3] |= (unsigned char)stuck_bits;
	return CU_SUCCESS;
}

unsigned int cuMemAllocHost_v2(void **pinned, size_t size UNUSED)
{
	*pinned = &memory;
	return CU_SUCCESS;
}

/* Takes as long as the knob "upload_gb_s" says, and raises the link to "loaded_speed". */
unsigned int cuMemcpyHtoDAsync_v2(cu_address to UNUSED, const void *from UNUSED, size_t size,
				  cu_stream stream UNUSED)
{
	char speed[32] = "";
	char path[PATH_MAX];
	long long gb_s = 55;

	knob_number(current, "upload_gb_s", &gb_s);
	knob_text(current, "loaded_speed", speed, sizeof(speed));
	snprintf(path, sizeof(path), "%s/../sys/bus/pci/devices/%s/current_link_speed",
		 knobs_folder(), current);

	FILE *link = speed[0] && !queued_ns ? fopen(path, "we") : NULL;

	if (link) {
		fprintf(link, "%s\n", speed);
		fclose(link);
	}
	if (!queued_ns)
		clock_gettime(CLOCK_MONOTONIC, &queue_start);
	queued_ns += (long long)size / gb_s;
	return CU_SUCCESS;
}

unsigned int cuMemcpyDtoH_v2(void *to, cu_address from, size_t size)
{
	memcpy(to, memory.bytes + (from - memory.base), size);
	return CU_SUCCESS;
}

/* It leaves the text in nvml/kernel.ptx, for a real assembler to judge. */
unsigned int cuModuleLoadData(cu_module *module, const void *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/kernel.ptx", knobs_folder());

	FILE *copy = fopen(path, "we");

	if (copy) {
		fputs(text, copy);
		fclose(copy);
	}
	*module = (cu_module)text;
	return ptx_load(text) ? result_of("cuda_module") : INVALID_PTX;
}

unsigned int cuModuleGetFunction(cu_function *function, cu_module module, const char *name)
{
	*function = NULL;
	return strstr((const char *)module, name) ? CU_SUCCESS : NOT_FOUND;
}

unsigned int cuLaunchKernel(cu_function function UNUSED, unsigned int blocks,
			    unsigned int blocks_y UNUSED, unsigned int blocks_z UNUSED,
			    unsigned int threads, unsigned int threads_y UNUSED,
			    unsigned int threads_z UNUSED, unsigned int shared UNUSED,
			    cu_stream stream UNUSED, void **parameters, void **extra UNUSED)
{
	long long wrong = 0;

	if (!ptx_run(blocks, threads, *(const cu_address *)parameters[0], &memory))
		return CU_ERROR_ILLEGAL_ADDRESS;
	knob_number(current, "cuda_miscalculates", &wrong);
	memory.bytes[memory.size / 2] ^= (unsigned char)wrong;
	return CU_SUCCESS;
}
