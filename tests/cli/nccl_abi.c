/* Compiles only if our NCCL declarations agree with the real nccl.h; see probe_nccl.bats. */
#include <nccl.h>

#include "load/nccl_api.h"

#define CONSTANT(name, theirs, value) _Static_assert((long)name == (long)theirs, #theirs);
NCCL_CONSTANTS(CONSTANT)

_Static_assert(sizeof(nccl_id) == sizeof(ncclUniqueId) &&
		       _Alignof(nccl_id) == _Alignof(ncclUniqueId),
	       "ncclUniqueId");

/* With NVIDIA's handles in place of ours, each of our prototypes must be NVIDIA's. */
#define nccl_communicator ncclComm_t
#define nccl_id ncclUniqueId
#define gpu_stream cudaStream_t

#define PROTOTYPE(result, symbol, ...)                                                        \
	_Static_assert(__builtin_types_compatible_p(__typeof__(symbol), result(__VA_ARGS__)), \
		       #symbol);
NCCL_FUNCTIONS(PROTOTYPE)
