/* A stand-in for libcuda.so.1, over the GPUs of gpu.h. It is linked into the stand-in NVML, and
 * orders the same GPUs as the real driver does: the fastest first, by the knob "speed". */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "gpu.h"

#define DECLARE(member, symbol, hip_symbol, ...) EXPORTED unsigned int symbol(__VA_ARGS__);
GPU_FUNCTIONS(DECLARE)
#undef DECLARE
#define DECLARE(symbol, ...) EXPORTED unsigned int symbol(__VA_ARGS__);
CUDA_ONLY_FUNCTIONS(DECLARE)

#define PEER_ACCESS_UNSUPPORTED 217
#define PEER_ACCESS_ALREADY_ENABLED 704
#define MOST_HANDLES 64

struct gpu_opaque_event {
	double at_s;
};

struct gpu_opaque_function {
	char name[32];
	const char *module;
};

/* Copying the same again changes nothing, so only its time is charged. */
static struct last_copy {
	const void *to, *from;
	size_t size;
} last_copy;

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
	long long ignored = flags;

	if (sim_gpu_count)
		return 0;

	const int count = open_all(all);

	if (!order || strcmp(order, "PCI_BUS_ID") != 0)
		qsort(all, (size_t)count, sizeof(all[0]), fastest_first);
	for (int i = 0; i < count && (!chosen || *chosen); i++) {
		const long index = chosen ? find_chosen(chosen, all, count) : i;

		if (index < 0 || index >= count)
			break;
		memcpy(sim_gpus[sim_gpu_count++].address, all[index].address, sizeof(all->address));
		if (chosen)
			chosen = strchr(chosen, ',') ? strchr(chosen, ',') + 1 : "";
	}
	return sim_gpu_count ? knob_number(".", "cuda_init", &ignored) : NO_DEVICE;
}

unsigned int cuDeviceGetCount(int *count)
{
	*count = sim_gpu_count;
	return 0;
}

unsigned int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return ordinal < sim_gpu_count ? 0 : INVALID_DEVICE;
}

unsigned int cuDeviceGetPCIBusId(char *text, int size, int device)
{
	snprintf(text, (size_t)size, "%s", sim_gpus[device].address);
	return 0;
}

static int major_version(const struct sim_gpu *gpu)
{
	return (int)sim_knob(gpu, "capability", 90) / 10;
}

unsigned int cuDeviceGetAttribute(int *value, unsigned int attribute, int device)
{
	struct sim_gpu *gpu = &sim_gpus[device];

	if (attribute == 16)
		*value = (int)(gpu->sms = (unsigned int)sim_knob(gpu, "cuda_sms", 4));
	else if (attribute == 18)
		*value = 0;
	else if (attribute == 75)
		*value = major_version(gpu);
	else
		return INVALID_VALUE;
	return 0;
}

unsigned int cuDevicePrimaryCtxRetain(gpu_context *context, int device)
{
	*context = (gpu_context)&sim_gpus[device];
	return sim_open(&sim_gpus[device]);
}

unsigned int cuCtxSetCurrent(gpu_context context)
{
	sim_current = (struct sim_gpu *)context;
	return 0;
}

unsigned int cuCtxSynchronize(void)
{
	return sim_wait();
}

static unsigned int result_of(const char *knob)
{
	long long ignored = 0;

	return sim_current ? knob_number(sim_current->address, knob, &ignored) : INVALID_CONTEXT;
}

unsigned int cuMemGetInfo_v2(size_t *available, size_t *total)
{
	*available = sim_current->free_bytes;
	*total = (size_t)81559 << 20;
	return 0;
}

unsigned int cuMemAlloc_v2(gpu_address *address, size_t size)
{
	const unsigned int result = result_of("cuda_memory");

	return result ? result : sim_allocate(sim_current, size, address);
}

unsigned int cuMemFree_v2(gpu_address address)
{
	return sim_release(address);
}

unsigned int cuMemHostAlloc(void **pinned, size_t size, unsigned int flags)
{
	gpu_address address = 0;
	const unsigned int result = flags > 7 ? INVALID_VALUE : sim_allocate(NULL, size, &address);

	*pinned = sim_memory(address, size, NULL);
	return result;
}

/* An end that is given as a pointer is the host's. */
static unsigned int copy(void *to, gpu_address to_address, const void *from,
			 gpu_address from_address, size_t size)
{
	struct sim_gpu *receiver = NULL;
	struct sim_gpu *sender = NULL;

	to = to ? to : sim_memory(to_address, size, &receiver);
	from = from ? from : sim_memory(from_address, size, &sender);
	if (!to || !from || !size)
		return INVALID_VALUE;
	if (last_copy.to != to || last_copy.from != from || last_copy.size != size) {
		memcpy(to, from, size);
		if (sender && receiver && strcmp(sender->bad_link, receiver->address) == 0)
			*(unsigned char *)to ^= 4;
		sim_apply_stuck_cells();
	}
	last_copy = (struct last_copy){ to, from, size };
	sim_current->clock_s += (double)size / 1e9 / sim_gb_s(sender, receiver);
	return sim_current->error;
}

unsigned int cuMemcpyHtoD_v2(gpu_address to, const void *from, size_t size)
{
	last_copy.size = 0;
	return copy(NULL, to, from, 0, size);
}

unsigned int cuMemcpyDtoH_v2(void *to, gpu_address from, size_t size)
{
	last_copy.size = 0;
	return copy(to, 0, NULL, from, size);
}

static void raise_link(void)
{
	char speed[32] = "";
	char path[PATH_MAX];

	knob_text(sim_current->address, "loaded_speed", speed, sizeof(speed));
	snprintf(path, sizeof(path), "%s/../sys/bus/pci/devices/%s/current_link_speed",
		 knobs_folder(), sim_current->address);

	FILE *link = speed[0] ? fopen(path, "we") : NULL;

	if (link) {
		fprintf(link, "%s\n", speed);
		fclose(link);
	}
}

unsigned int cuMemcpyHtoDAsync_v2(gpu_address to, const void *from, size_t size, gpu_stream stream)
{
	if (last_copy.from != from)
		raise_link();
	return stream ? INVALID_VALUE : copy(NULL, to, from, 0, size);
}

unsigned int cuMemcpyDtoHAsync_v2(void *to, gpu_address from, size_t size, gpu_stream stream)
{
	return stream ? INVALID_VALUE : copy(to, 0, NULL, from, size);
}

unsigned int cuMemcpyDtoDAsync_v2(gpu_address to, gpu_address from, size_t size, gpu_stream stream)
{
	return stream ? INVALID_VALUE : copy(NULL, to, NULL, from, size);
}

static bool is_for_ampere(const char *ptx)
{
	return strstr(ptx, ".target sm_80");
}

unsigned int cuModuleLoadData(gpu_module *module, const void *text)
{
	*module = (gpu_module)text;
	if (!strstr(text, ".target sm_") || (is_for_ampere(text) && major_version(sim_current) < 8))
		return INVALID_PTX;
	sim_current->ptx = sim_knob(sim_current, "cuda_interprets", 0) ? text : NULL;
	return result_of("cuda_module");
}

unsigned int cuModuleGetFunction(gpu_function *function, gpu_module module, const char *name)
{
	static struct gpu_opaque_function known[MOST_HANDLES];
	struct gpu_opaque_function *found = known;
	char entry[64];

	while (found < known + MOST_HANDLES - 1 && found->module &&
	       (found->module != (const char *)module || strcmp(found->name, name) != 0))
		found++;
	snprintf(entry, sizeof(entry), ".entry %s(", name);
	if (!found->module && !strstr((const char *)module, entry))
		return NOT_FOUND;
	snprintf(found->name, sizeof(found->name), "%s", name);
	found->module = (const char *)module;
	*function = found;
	return 0;
}

unsigned int cuLaunchKernel(gpu_function function, unsigned int blocks, unsigned int blocks_y,
			    unsigned int blocks_z, unsigned int threads, unsigned int threads_y,
			    unsigned int threads_z, unsigned int shared, gpu_stream stream,
			    void **parameters, void **extra)
{
	if (!blocks || threads != BLOCK_THREADS ||
	    blocks_y * blocks_z * threads_y * threads_z != 1 || shared || stream || extra)
		return INVALID_VALUE;
	last_copy.size = 0;
	return sim_launch(function->name,
			  is_for_ampere(function->module) ? (1U << FORMAT_COUNT) - 1
							  : 1U << FORMAT_FP32 | 1U << FORMAT_FP64,
			  blocks, parameters[0]);
}

unsigned int cuEventCreate(gpu_event *event, unsigned int flags)
{
	static struct gpu_opaque_event events[MOST_HANDLES];
	static size_t used;

	*event = &events[used++ % MOST_HANDLES];
	return flags ? INVALID_VALUE : 0;
}

unsigned int cuEventRecord(gpu_event event, gpu_stream stream)
{
	event->at_s = sim_current->clock_s;
	return stream ? INVALID_VALUE : 0;
}

unsigned int cuEventElapsedTime(float *ms, gpu_event start, gpu_event end)
{
	*ms = (float)((end->at_s - start->at_s) * 1000);
	return 0;
}

unsigned int cuDeviceCanAccessPeer(int *can, int device, int peer)
{
	*can = device != peer && !sim_knob(&sim_gpus[device], "cuda_no_peers", 0) &&
	       !sim_knob(&sim_gpus[peer], "cuda_no_peers", 0);
	return 0;
}

unsigned int cuCtxEnablePeerAccess(gpu_context context, unsigned int flags)
{
	const int peer = (int)((struct sim_gpu *)context - sim_gpus);
	int can = 0;

	cuDeviceCanAccessPeer(&can, (int)(sim_current - sim_gpus), peer);
	if (!can || flags)
		return PEER_ACCESS_UNSUPPORTED;
	if (sim_current->peers & 1U << peer)
		return PEER_ACCESS_ALREADY_ENABLED;
	sim_current->peers |= 1U << peer;
	return 0;
}

unsigned int cuDeviceGetP2PAttribute(int *value, unsigned int attribute, int from, int to)
{
	*value = 0;
	return attribute == 1 && from != to ? 0 : INVALID_VALUE;
}
