/* Compiles only if our CUDA declarations agree with the real cuda.h; see cuda.bats. */
#include <cuda.h>

#include "accel/nvidia/cuda_driver.h"

#define CONSTANT(name) _Static_assert((long)CU_##name == (long)CUDA_##name, #name);

/* Every CU_ enumerator, listed by the test from the header itself. */
CONSTANTS

/* With NVIDIA's handles in place of ours, each of our prototypes must be NVIDIA's. */
#define cu_context CUcontext
#define cu_module CUmodule
#define cu_function CUfunction
#define cu_stream CUstream

#define PROTOTYPE(symbol, ...)                                                               \
	_Static_assert(                                                                      \
		__builtin_types_compatible_p(__typeof__(symbol), unsigned int(__VA_ARGS__)), \
		#symbol);
CU_FUNCTIONS(PROTOTYPE)
