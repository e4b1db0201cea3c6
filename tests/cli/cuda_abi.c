/* Compiles only if our declarations agree with the real cuda.h, or with -DHIP those of HIP and
 * hiprtc; see kernels.bats. */
#ifdef HIP

/* It is no part of the binary interface, and HIP's releases differ in it. */
#define const
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#define gpu_opaque_module ihipModule_t
#define gpu_opaque_function ihipModuleSymbol_t
#define gpu_opaque_stream ihipStream_t
#define gpu_opaque_event ihipEvent_t
#define gpu_opaque_program _hiprtcProgram

#else

#include <cuda.h>

#include "accel/nvidia/cuda_driver.h"

#define gpu_opaque_context CUctx_st
#define gpu_opaque_module CUmod_st
#define gpu_opaque_function CUfunc_st
#define gpu_opaque_stream CUstream_st
#define gpu_opaque_event CUevent_st

#endif

#include "load/builtin/gpu_api.h"

#define STRING(text) #text
#define SAME(name, value) _Static_assert((long)(name) == (long)(value), #name);

/* A header turns a name into that of a later version, whose prototype the name itself lacks. */
#define AGREES(name, symbol, ...)                                                            \
	_Static_assert(sizeof(name) == sizeof(STRING(symbol)), name " has a later version"); \
	_Static_assert(                                                                      \
		__builtin_types_compatible_p(__typeof__(symbol), unsigned int(__VA_ARGS__)), \
		name);
#define OWN_FUNCTION(symbol, ...) AGREES(#symbol, symbol, __VA_ARGS__)

#ifdef HIP

/* HIP's is a pointer, which is passed as a number of its size is. */
SAME(sizeof(gpu_address), sizeof(hipDeviceptr_t))
#define gpu_address hipDeviceptr_t

#define FUNCTION(member, cuda, hip, ...) AGREES(#hip, hip, __VA_ARGS__)
#define CONSTANT(name, cuda, cuda_value, hip, hip_value) SAME(hip, hip_value)
HIP_ONLY_FUNCTIONS(OWN_FUNCTION)
HIPRTC_FUNCTIONS(OWN_FUNCTION)
SAME(hipSuccess, 0)
SAME(HIPRTC_SUCCESS, 0)

#else

#define FUNCTION(member, cuda, hip, ...) AGREES(#cuda, cuda, __VA_ARGS__)
#define CONSTANT(name, cuda, cuda_value, hip, hip_value) SAME(cuda, cuda_value)
#define ERROR(name, number, ...) SAME(name, number)
CUDA_ONLY_FUNCTIONS(OWN_FUNCTION)
CU_FUNCTIONS(OWN_FUNCTION)
GPU_ERRORS(ERROR)

/* Every CU_ enumerator of cuda_driver.h, listed by the test from the header itself. */
#define ENUMERATOR(name) SAME(CU_##name, CUDA_##name)
ENUMERATORS

#endif

GPU_FUNCTIONS(FUNCTION)
GPU_CONSTANTS(CONSTANT)
