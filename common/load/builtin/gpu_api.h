/* The part of CUDA's driver API and of HIP that the built-in engine uses. The two agree in the form
 * of nearly every call. Both are loaded only in a child. */
#pragma once

#include <stddef.h>

typedef unsigned long long gpu_address;
typedef struct gpu_opaque_context *gpu_context;
typedef struct gpu_opaque_module *gpu_module;
typedef struct gpu_opaque_function *gpu_function;
typedef struct gpu_opaque_stream *gpu_stream;
typedef struct gpu_opaque_event *gpu_event;
typedef struct gpu_opaque_program *gpu_program;

/* X(member, CUDA's symbol, HIP's symbol, parameters...). All return 0 or an error's number. */
#define GPU_FUNCTIONS(X)                                                                           \
	X(init, cuInit, hipInit, unsigned int)                                                     \
	X(count_devices, cuDeviceGetCount, hipGetDeviceCount, int *)                               \
	X(get_device, cuDeviceGet, hipDeviceGet, int *, int)                                       \
	X(get_bus_id, cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, char *, int, int)                 \
	X(get_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int *, unsigned int, int)    \
	X(synchronize, cuCtxSynchronize, hipDeviceSynchronize, void)                               \
	X(get_memory, cuMemGetInfo_v2, hipMemGetInfo, size_t *, size_t *)                          \
	X(allocate, cuMemAlloc_v2, hipMalloc, gpu_address *, size_t)                               \
	X(release, cuMemFree_v2, hipFree, gpu_address)                                             \
	X(allocate_pinned, cuMemHostAlloc, hipHostMalloc, void **, size_t, unsigned int)           \
	X(upload, cuMemcpyHtoD_v2, hipMemcpyHtoD, gpu_address, const void *, size_t)               \
	X(download, cuMemcpyDtoH_v2, hipMemcpyDtoH, void *, gpu_address, size_t)                   \
	X(queue_upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, gpu_address, const void *,       \
	  size_t, gpu_stream)                                                                      \
	X(queue_download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, void *, gpu_address, size_t,   \
	  gpu_stream)                                                                              \
	X(queue_copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, gpu_address, gpu_address, size_t,  \
	  gpu_stream)                                                                              \
	X(load_module, cuModuleLoadData, hipModuleLoadData, gpu_module *, const void *)            \
	X(get_function, cuModuleGetFunction, hipModuleGetFunction, gpu_function *, gpu_module,     \
	  const char *)                                                                            \
	X(launch, cuLaunchKernel, hipModuleLaunchKernel, gpu_function, unsigned int, unsigned int, \
	  unsigned int, unsigned int, unsigned int, unsigned int, unsigned int, gpu_stream,        \
	  void **, void **)                                                                        \
	X(create_event, cuEventCreate, hipEventCreateWithFlags, gpu_event *, unsigned int)         \
	X(record_event, cuEventRecord, hipEventRecord, gpu_event, gpu_stream)                      \
	X(get_elapsed_ms, cuEventElapsedTime, hipEventElapsedTime, float *, gpu_event, gpu_event)  \
	X(can_access_peer, cuDeviceCanAccessPeer, hipDeviceCanAccessPeer, int *, int, int)         \
	X(get_link_attribute, cuDeviceGetP2PAttribute, hipDeviceGetP2PAttribute, int *,            \
	  unsigned int, int, int)

/* X(symbol, parameters...), where they differ. */
#define CUDA_ONLY_FUNCTIONS(X)                          \
	X(cuDevicePrimaryCtxRetain, gpu_context *, int) \
	X(cuCtxSetCurrent, gpu_context)                 \
	X(cuCtxEnablePeerAccess, gpu_context, unsigned int)

#define HIP_ONLY_FUNCTIONS(X) \
	X(hipSetDevice, int)  \
	X(hipDeviceEnablePeerAccess, int, unsigned int)

#define HIPRTC_FUNCTIONS(X)                                                                   \
	X(hiprtcCreateProgram, gpu_program *, const char *, const char *, int, const char **, \
	  const char **)                                                                      \
	X(hiprtcCompileProgram, gpu_program, int, const char **)                              \
	X(hiprtcGetCodeSize, gpu_program, size_t *)                                           \
	X(hiprtcGetCode, gpu_program, char *)

/* X(our name, CUDA's name, its value, HIP's name, its value) */
#define GPU_CONSTANTS(X)                                                                           \
	X(sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16,                                  \
	  hipDeviceAttributeMultiprocessorCount, 63)                                               \
	X(integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, 18, hipDeviceAttributeIntegrated, 16)        \
	X(major_version, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75,                         \
	  hipDeviceAttributeComputeCapabilityMajor, 23)                                            \
	X(link_rank, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK, 1, hipDevP2PAttrPerformanceRank, 0) \
	X(pinned_portable, CU_MEMHOSTALLOC_PORTABLE, 1, hipHostMallocPortable, 1)                  \
	X(pinned_mapped, CU_MEMHOSTALLOC_DEVICEMAP, 2, hipHostMallocMapped, 2)

/* X(CUDA's name, number, enum load_end, words). HIP uses the same numbers for those that it has.
 * Any other error says nothing of the GPU. */
#define GPU_ERRORS(X)                                                                     \
	X(CUDA_ERROR_OUT_OF_MEMORY, 2, LOAD_NOT_RUN, "out of memory")                     \
	X(CUDA_ERROR_NOT_INITIALIZED, 3, LOAD_ERROR, "not initialised")                   \
	X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46, LOAD_NOT_RUN, "busy")                        \
	X(CUDA_ERROR_NO_DEVICE, 100, LOAD_NOT_RUN, "no device")                           \
	X(CUDA_ERROR_ECC_UNCORRECTABLE, 214, LOAD_ERROR, "uncorrectable ECC error")       \
	X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220, LOAD_ERROR, "uncorrectable NVLink error") \
	X(CUDA_ERROR_CONTAINED, 226, LOAD_ERROR, "contained hardware error")              \
	X(CUDA_ERROR_ILLEGAL_ADDRESS, 700, LOAD_ERROR, "illegal address")                 \
	X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714, LOAD_ERROR, "stack error")                \
	X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715, LOAD_ERROR, "illegal instruction")         \
	X(CUDA_ERROR_MISALIGNED_ADDRESS, 716, LOAD_ERROR, "misaligned address")           \
	X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717, LOAD_ERROR, "invalid address space")     \
	X(CUDA_ERROR_INVALID_PC, 718, LOAD_ERROR, "invalid program counter")              \
	X(CUDA_ERROR_LAUNCH_FAILED, 719, LOAD_ERROR, "launch failed")                     \
	X(CUDA_ERROR_SYSTEM_NOT_READY, 802, LOAD_NOT_READY, "the fabric is not ready")    \
	X(CUDA_ERROR_UNKNOWN, 999, LOAD_ERROR, "unknown error")
