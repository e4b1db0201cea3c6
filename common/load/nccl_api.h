/* The part of NCCL's interface that we use, from 2.13 on. RCCL's is the same. */
#pragma once

#include "load/builtin/gpu_api.h"

typedef struct nccl_opaque_communicator *nccl_communicator;

typedef struct {
	char bytes[128];
} nccl_id;

/* X(result, symbol, parameters...) */
#define NCCL_FUNCTIONS(X)                                                                        \
	X(unsigned int, ncclGetVersion, int *)                                                   \
	X(unsigned int, ncclGetUniqueId, nccl_id *)                                              \
	X(unsigned int, ncclCommInitAll, nccl_communicator *, int, const int *)                  \
	X(unsigned int, ncclCommInitRank, nccl_communicator *, int, nccl_id, int)                \
	X(unsigned int, ncclCommGetAsyncError, nccl_communicator, unsigned int *)                \
	X(unsigned int, ncclGroupStart, void)                                                    \
	X(unsigned int, ncclGroupEnd, void)                                                      \
	X(unsigned int, ncclAllReduce, const void *, void *, size_t, unsigned int, unsigned int, \
	  nccl_communicator, gpu_stream)                                                         \
	X(const char *, ncclGetLastError, nccl_communicator)

/* X(our name, NCCL's name, its value) */
#define NCCL_CONSTANTS(X)                             \
	X(NCCL_SUCCESS, ncclSuccess, 0)               \
	X(NCCL_CUDA_ERROR, ncclUnhandledCudaError, 1) \
	X(NCCL_SYSTEM_ERROR, ncclSystemError, 2)      \
	X(NCCL_REMOTE_ERROR, ncclRemoteError, 6)      \
	X(NCCL_IN_PROGRESS, ncclInProgress, 7)        \
	X(NCCL_SUM, ncclSum, 0)                       \
	X(NCCL_UINT32, ncclUint32, 3)

enum {
#define DECLARE(name, theirs, value) name = (value),
	NCCL_CONSTANTS(DECLARE)
#undef DECLARE
};
