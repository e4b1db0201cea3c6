/* A stand-in for libamdhip64 and its hiprtc, by way of the stand-in CUDA where the two agree. It
 * numbers GPUs as ROCm does, in the order of their KFD nodes. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define DECLARE(member, cuda_symbol, symbol, ...) \
	unsigned int cuda_symbol(__VA_ARGS__);    \
	EXPORTED unsigned int symbol(__VA_ARGS__);
GPU_FUNCTIONS(DECLARE)
#undef DECLARE
#define DECLARE(symbol, ...) EXPORTED unsigned int symbol(__VA_ARGS__);
CUDA_ONLY_FUNCTIONS(DECLARE)
HIP_ONLY_FUNCTIONS(DECLARE)
HIPRTC_FUNCTIONS(DECLARE)

#define MOST_NODES 32
#define COMPILATION_ERROR 6

/* What passes for a code object: the kernels' names, as the stand-in CUDA looks them up. */
#define ENTRY(NAME, name) ".entry solve_" #name "("
static const char code[] = ".target sm_80 .entry fill( .entry verify( .entry reduce( "
			   ".entry describe(" NUMBER_FORMATS(ENTRY);

static int list_gpus(struct gpu_name all[MOST_GPUS])
{
	int count = 0;

	for (int node = 0; node < MOST_NODES && count < MOST_GPUS; node++) {
		char path[PATH_MAX];
		char line[64];

		snprintf(path, sizeof(path), "%s/../sys/class/kfd/kfd/topology/nodes/%d/properties",
			 knobs_folder(), node);

		FILE *file = fopen(path, "re");

		while (file && fgets(line, sizeof(line), file))
			if (strncmp(line, "location_id ", 12) == 0 && line[12] != '0')
				snprintf(all[count++].address, sizeof(all->address),
					 "0000:%02x:00.0",
					 (unsigned char)(strtol(line + 12, NULL, 10) >> 8));
		if (file)
			fclose(file);
	}
	return count;
}

unsigned int hipInit(unsigned int flags)
{
	char *chosen = getenv("ROCR_VISIBLE_DEVICES");
	struct gpu_name all[MOST_GPUS];
	const int count = sim_gpu_count || flags ? 0 : list_gpus(all);

	for (int i = 0; i < count && (!chosen || *chosen); i++) {
		const long index = chosen ? strtol(chosen + (*chosen == ','), &chosen, 10) : i;

		if (index >= 0 && index < count)
			memcpy(sim_gpus[sim_gpu_count++].address, all[index].address,
			       sizeof(all->address));
	}
	return sim_gpu_count ? 0 : NO_DEVICE;
}

unsigned int hipSetDevice(int device)
{
	sim_current = &sim_gpus[device];
	return sim_open(sim_current);
}

unsigned int hipDeviceGetAttribute(int *value, unsigned int attribute, int device)
{
	return cuDeviceGetAttribute(value, attribute == 63 ? 16 : attribute == 16 ? 18 : 0, device);
}

unsigned int hipDeviceGetP2PAttribute(int *value, unsigned int attribute, int from, int to)
{
	return cuDeviceGetP2PAttribute(value, attribute + 1, from, to);
}

unsigned int hipDeviceEnablePeerAccess(int peer, unsigned int flags)
{
	return cuCtxEnablePeerAccess((gpu_context)&sim_gpus[peer], flags);
}

unsigned int hipModuleLoadData(gpu_module *module, const void *image)
{
	return strcmp(image, code) == 0 ? cuModuleLoadData(module, image) : INVALID_VALUE;
}

#define LIKE(symbol, cuda_symbol, parameters, ...) \
	unsigned int symbol parameters             \
	{                                          \
		return cuda_symbol(__VA_ARGS__);   \
	}

// clang-format off
LIKE(hipGetDeviceCount, cuDeviceGetCount, (int *count), count)
LIKE(hipDeviceGet, cuDeviceGet, (int *device, int ordinal), device, ordinal)
LIKE(hipDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *text, int size, int device), text, size, device)
LIKE(hipDeviceSynchronize, cuCtxSynchronize, (void), )
LIKE(hipMemGetInfo, cuMemGetInfo_v2, (size_t *available, size_t *total), available, total)
LIKE(hipMalloc, cuMemAlloc_v2, (gpu_address *address, size_t size), address, size)
LIKE(hipFree, cuMemFree_v2, (gpu_address address), address)
LIKE(hipHostMalloc, cuMemHostAlloc, (void **pinned, size_t size, unsigned int flags), pinned, size, flags)
LIKE(hipMemcpyHtoD, cuMemcpyHtoD_v2, (gpu_address to, const void *from, size_t size), to, from, size)
LIKE(hipMemcpyDtoH, cuMemcpyDtoH_v2, (void *to, gpu_address from, size_t size), to, from, size)
LIKE(hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2,
     (gpu_address to, const void *from, size_t size, gpu_stream stream), to, from, size, stream)
LIKE(hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2,
     (void *to, gpu_address from, size_t size, gpu_stream stream), to, from, size, stream)
LIKE(hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2,
     (gpu_address to, gpu_address from, size_t size, gpu_stream stream), to, from, size, stream)
LIKE(hipModuleGetFunction, cuModuleGetFunction,
     (gpu_function *function, gpu_module module, const char *name), function, module, name)
LIKE(hipModuleLaunchKernel, cuLaunchKernel,
     (gpu_function function, unsigned int x, unsigned int y, unsigned int z, unsigned int tx,
      unsigned int ty, unsigned int tz, unsigned int shared, gpu_stream stream, void **parameters,
      void **extra), function, x, y, z, tx, ty, tz, shared, stream, parameters, extra)
LIKE(hipEventCreateWithFlags, cuEventCreate, (gpu_event *event, unsigned int flags), event, flags)
LIKE(hipEventRecord, cuEventRecord, (gpu_event event, gpu_stream stream), event, stream)
LIKE(hipEventElapsedTime, cuEventElapsedTime, (float *ms, gpu_event start, gpu_event end), ms, start, end)
LIKE(hipDeviceCanAccessPeer, cuDeviceCanAccessPeer, (int *can, int device, int peer), can, device, peer)
// clang-format on

unsigned int hiprtcCreateProgram(gpu_program *program, const char *source, const char *name,
				 int count, const char **headers, const char **header_names)
{
	*program = (gpu_program)source;
	return name && count == 1 && headers[0] && strstr(source, header_names[0]) ? 0
										   : INVALID_VALUE;
}

unsigned int hiprtcCompileProgram(gpu_program program, int count, const char **options)
{
	const bool is_for_mi300 = count && strcmp(options[count - 1], "--offload-arch=gfx942") == 0;

	return is_for_mi300 && strstr((const char *)program, "__AMDGCN__") ? 0 : COMPILATION_ERROR;
}

unsigned int hiprtcGetCodeSize(gpu_program program, size_t *size)
{
	*size = sizeof(code);
	return program ? 0 : INVALID_VALUE;
}

unsigned int hiprtcGetCode(gpu_program program, char *to)
{
	memcpy(to, code, sizeof(code));
	return program ? 0 : INVALID_VALUE;
}
