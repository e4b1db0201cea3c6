/* The part of the CUDA driver's binary interface that lists GPUs. It is only ever loaded in a
 * child. */
#pragma once

#include "config/config.h"

enum cu_result { CU_SUCCESS = 0, CU_ERROR_NO_DEVICE = 100 };

/* X(symbol, parameters...) for each function. All return an unsigned result. */
#define CU_FUNCTIONS(X)            \
	X(cuInit, unsigned int)    \
	X(cuDeviceGetCount, int *) \
	X(cuDeviceGet, int *, int) \
	X(cuDeviceGetPCIBusId, char *, int, int)

struct cuda {
#define DECLARE(symbol, ...) unsigned int (*symbol)(__VA_ARGS__);
	CU_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Returns whether the library is there, with every function. */
bool cuda_load(struct cuda *cuda, const struct config *config);

/* The address of the device with this ordinal; unknown after any failure. */
struct pci_address cuda_find_device(const struct cuda *cuda, int ordinal, int *device);
