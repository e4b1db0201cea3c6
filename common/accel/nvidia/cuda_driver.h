/* The part of the CUDA driver's binary interface that we use. It is only ever loaded in a child. */
#pragma once

#include <stddef.h>

#include "config/config.h"

enum cu_result {
	CU_SUCCESS = 0,
	CU_ERROR_OUT_OF_MEMORY = 2,
	CU_ERROR_NOT_INITIALIZED = 3,
	CU_ERROR_DEVICE_UNAVAILABLE = 46,
	CU_ERROR_NO_DEVICE = 100,
	CU_ERROR_ECC_UNCORRECTABLE = 214,
	CU_ERROR_NVLINK_UNCORRECTABLE = 220,
	CU_ERROR_CONTAINED = 226,
	CU_ERROR_ILLEGAL_ADDRESS = 700,
	CU_ERROR_HARDWARE_STACK_ERROR = 714,
	CU_ERROR_ILLEGAL_INSTRUCTION = 715,
	CU_ERROR_MISALIGNED_ADDRESS = 716,
	CU_ERROR_INVALID_ADDRESS_SPACE = 717,
	CU_ERROR_INVALID_PC = 718,
	CU_ERROR_LAUNCH_FAILED = 719,
	CU_ERROR_SYSTEM_NOT_READY = 802,
	CU_ERROR_UNKNOWN = 999,
};

typedef unsigned long long cu_address;
typedef struct cu_opaque_context *cu_context;
typedef struct cu_opaque_module *cu_module;
typedef struct cu_opaque_function *cu_function;
typedef struct cu_opaque_stream *cu_stream;

/* X(symbol, parameters...) for each function. All return an unsigned result. */
#define CU_FUNCTIONS(X)                                                                        \
	X(cuInit, unsigned int)                                                                \
	X(cuDeviceGetCount, int *)                                                             \
	X(cuDeviceGet, int *, int)                                                             \
	X(cuDeviceGetPCIBusId, char *, int, int)                                               \
	X(cuCtxCreate_v2, cu_context *, unsigned int, int)                                     \
	X(cuCtxDestroy_v2, cu_context)                                                         \
	X(cuCtxSynchronize, void)                                                              \
	X(cuMemAlloc_v2, cu_address *, size_t)                                                 \
	X(cuMemcpyHtoD_v2, cu_address, const void *, size_t)                                   \
	X(cuMemAllocHost_v2, void **, size_t)                                                  \
	X(cuMemcpyHtoDAsync_v2, cu_address, const void *, size_t, cu_stream)                   \
	X(cuMemcpyDtoH_v2, void *, cu_address, size_t)                                         \
	X(cuModuleLoadData, cu_module *, const void *)                                         \
	X(cuModuleGetFunction, cu_function *, cu_module, const char *)                         \
	X(cuLaunchKernel, cu_function, unsigned int, unsigned int, unsigned int, unsigned int, \
	  unsigned int, unsigned int, unsigned int, cu_stream, void **, void **)

struct cuda {
#define DECLARE(symbol, ...) unsigned int (*symbol)(__VA_ARGS__);
	CU_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Returns whether the library is there, with every function. */
bool cuda_load(struct cuda *cuda, const struct config *config);

/* The address of the device with this ordinal; unknown after any failure. */
struct pci_address cuda_find_device(const struct cuda *cuda, int ordinal, int *device);
