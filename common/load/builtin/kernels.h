/* What the kernels and the host agree on. It is compiled for every target, as C and as HIP, and so
 * includes nothing. */
#ifndef GPU_NHC_KERNELS_H
#define GPU_NHC_KERNELS_H

typedef unsigned int u32;
typedef unsigned long long u64;

#define BLOCK_THREADS 256U
/* An SM's id is taken modulo this. One more slot is for threads that changed their SM. */
#define SM_SLOTS 1024U

struct sm_report {
	u32 threads; /* that ran to their end */
	u32 wrong;   /* of those, the ones that saw a wrong value */
	u64 bits;    /* each that differed from the right value's */
};

/* Zeroed before a launch. */
struct kernel_report {
	u64 wrong_words; /* of a pattern */
	struct sm_report sms[SM_SLOTS + 1];
};

/* Each kernel takes one of the jobs below, by value. `u64` members named as a thing are its
 * address. Memory is handled in quads: four words, aligned to 16 bytes. */
#define QUAD_BYTES 16U

/* fill writes the sum of `terms` patterns, whose seeds count up from `seed`, and verify expects it.
 */
struct pattern_job {
	u64 memory;
	u64 quads;
	u64 report;
	u32 seed;
	u32 terms;
	u32 flip; /* these bits of each word are inverted */
};

/* reduce sums a slice of every rank's input, and writes it to every rank's output. */
struct reduce_job {
	u64 buffers; /* `ranks` addresses of inputs, and then as many of outputs */
	u64 first_quad;
	u64 quads;
	u32 ranks;
};

/* X(NAME, name). The first two use the ordinary FMA units, and the rest the tensor cores. */
#define NUMBER_FORMATS(X)           \
	X(FP32, fp32)               \
	X(FP64, fp64)               \
	X(TENSOR_FP64, tensor_fp64) \
	X(TF32, tf32)               \
	X(FP16, fp16)               \
	X(BF16, bf16)               \
	X(INT8, int8)

enum number_format {
#define ENUMERATE(NAME, name) FORMAT_##NAME,
	NUMBER_FORMATS(ENUMERATE)
#undef ENUMERATE
		FORMAT_COUNT
};

#define TILE 16U
#define ROW_WORDS 8U
#define STEPS 4U

/* answer[i][j] = start[i][j] + the sum over the steps of a[step][i] . b[step][j], where a row is as
 * many numbers as fit in it; or only its first number, for the FMA units. Those two hold the bits
 * of a result. */
struct problem {
	u32 a[STEPS][TILE][ROW_WORDS];
	u32 b[STEPS][TILE][ROW_WORDS];
	u64 start[TILE][TILE];
	u64 answer[TILE][TILE];
};

/* In solve_NAME every warp works each problem, going `repeats` times through its steps. */
struct solve_job {
	u64 problems;
	u64 report;
	u32 count;
	u32 repeats;
};

/* describe writes what the kernels were compiled for. */
struct kernel_traits {
	u32 lanes;   /* the threads that share a problem */
	u32 formats; /* a bit for each enum number_format that has a kernel */
};

struct describe_job {
	u64 traits;
};

#endif
