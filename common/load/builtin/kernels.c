/* The kernels of the built-in engine. clang compiles this to the PTX beside it, and on AMD hiprtc
 * compiles it on the node. A target provides:
 *   KERNEL, DEVICE, UNROLLED      how functions and loops are marked
 *   LANES, FORMATS                a warp's size, and what it can multiply
 *   thread_index, thread_count, sm_id, fma32, fma64
 *   result_row, result_column     which results of a tile a lane holds
 *   load_fragments, multiply_fragments, struct fragments: one step on the tensor cores */
#include "kernels.h"

#define BIT(NAME) (1U << FORMAT_##NAME)
#define RESULTS (TILE * TILE / LANES)

#if defined(__NVPTX__)

#define KERNEL __attribute__((nvptx_kernel)) void
#define DEVICE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define LANES 32U
#if __CUDA_ARCH__ >= 800
#define FORMATS ((1U << FORMAT_COUNT) - 1)
#else
#define FORMATS (BIT(FP32) | BIT(FP64))
#endif

#elif defined(__AMDGCN__)

#define KERNEL extern "C" __global__ __launch_bounds__(BLOCK_THREADS) void
#define DEVICE static inline __device__ __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define LANES 64U
#if defined(__gfx942__)
#define CDNA 3
#define MATRIX_FORMATS (BIT(FP16) | BIT(INT8) | BIT(BF16) | BIT(TENSOR_FP64) | BIT(TF32))
#elif defined(__gfx950__)
#define CDNA 4
#define MATRIX_FORMATS (BIT(FP16) | BIT(INT8) | BIT(BF16) | BIT(TENSOR_FP64))
#elif defined(__gfx90a__)
#define CDNA 2
#define MATRIX_FORMATS (BIT(FP16) | BIT(INT8) | BIT(BF16) | BIT(TENSOR_FP64))
#elif defined(__gfx908__)
#define CDNA 1
#define MATRIX_FORMATS (BIT(FP16) | BIT(INT8))
#else
#define CDNA 0
#define MATRIX_FORMATS 0U
#endif
#define FORMATS (BIT(FP32) | BIT(FP64) | MATRIX_FORMATS)

#endif

typedef u32 quad __attribute__((vector_size(QUAD_BYTES)));
typedef u32 tile_rows[TILE][ROW_WORDS];

/* A format uses one of these, and the compiler drops the others. */
struct sums {
	float f32[RESULTS];
	double f64[RESULTS];
	int i32[RESULTS];
};

/* NOLINTBEGIN(performance-no-int-to-ptr): a job holds the GPU's addresses as numbers */
#define AT(type, address) ((type *)(address))
#define CONVERT(to, from) __builtin_memcpy(&(to), &(from), sizeof(to))

#if defined(__NVPTX__) || defined(__AMDGCN__)

DEVICE float fma32(float a, float b, float c)
{
	return __builtin_fmaf(a, b, c);
}

DEVICE double fma64(double a, double b, double c)
{
	return __builtin_fma(a, b, c);
}

#endif
#if defined(__NVPTX__)

DEVICE u32 thread_index(void)
{
	return (u32)__nvvm_read_ptx_sreg_ctaid_x() * BLOCK_THREADS +
	       (u32)__nvvm_read_ptx_sreg_tid_x();
}

DEVICE u32 thread_count(void)
{
	return (u32)__nvvm_read_ptx_sreg_nctaid_x() * BLOCK_THREADS;
}

/* The compiler's own builtin is taken for a constant, and a preemption can change it. */
DEVICE u32 sm_id(void)
{
	u32 id;

	__asm__ volatile("mov.u32 %0, %%smid;" : "=r"(id) : : "memory");
	return id;
}

/* A tile is two instructions of 16 x 8, or in FP64 four of 8 x 8. */
DEVICE u32 result_row(enum number_format format, u32 lane, u32 i)
{
	(void)format;
	return lane / 4 + 8 * (i / 2 % 2);
}

DEVICE u32 result_column(u32 lane, u32 i)
{
	return 8 * (i / 4) + 2 * (lane % 4) + i % 2;
}

struct fragments {
	u32 a[4], b[4];
	double wide_a[2], wide_b[2];
};

DEVICE void load_fragments(struct fragments *to, u32 lane, const tile_rows a, const tile_rows b)
{
	const u32 group = lane / 4;
	const u32 member = lane % 4;

	UNROLLED for (u32 i = 0; i < 4; i++)
	{
		to->a[i] = a[group + 8 * (i % 2)][member + 4 * (i / 2)];
		to->b[i] = b[group + 8 * (i / 2)][member + 4 * (i % 2)];
	}
	UNROLLED for (u32 i = 0; i < 2; i++)
	{
		CONVERT(to->wide_a[i], a[group + 8 * i][2 * member]);
		CONVERT(to->wide_b[i], b[group + 8 * i][2 * member]);
	}
}

#define MMA(shape, types, kind, c)                                                          \
	__asm__ volatile("mma.sync.aligned." shape ".row.col." types                        \
			 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
			 : kind((c)[0]), kind((c)[1]), kind((c)[2]), kind((c)[3])           \
			 : "r"(in->a[0]), "r"(in->a[1]), "r"(in->a[2]), "r"(in->a[3]),      \
			   "r"(in->b[2 * half]), "r"(in->b[2 * half + 1]))

DEVICE void multiply_fragments(enum number_format format, const struct fragments *in,
			       struct sums *sums)
{
	UNROLLED for (u32 half = 0; half < 2; half++)
	{
		if (format == FORMAT_TF32)
			MMA("m16n8k8", "f32.tf32.tf32.f32", "+f", sums->f32 + 4 * half);
		if (format == FORMAT_FP16)
			MMA("m16n8k16", "f32.f16.f16.f32", "+f", sums->f32 + 4 * half);
		if (format == FORMAT_BF16)
			MMA("m16n8k16", "f32.bf16.bf16.f32", "+f", sums->f32 + 4 * half);
		if (format == FORMAT_INT8)
			MMA("m16n8k32", "s32.s8.s8.s32", "+r", sums->i32 + 4 * half);
	}
	UNROLLED for (u32 i = 0; i < 4; i++) if (format == FORMAT_TENSOR_FP64) __asm__ volatile(
		"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"
		" {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"(sums->f64[2 * i]),
		"+d"(sums->f64[2 * i + 1]) : "d"(in->wide_a[i % 2]), "d"(in->wide_b[i / 2]));
}

#elif defined(__AMDGCN__)

DEVICE u32 thread_index(void)
{
	return blockIdx.x * BLOCK_THREADS + threadIdx.x;
}

DEVICE u32 thread_count(void)
{
	return gridDim.x * BLOCK_THREADS;
}

DEVICE u32 sm_id(void)
{
	return __smid();
}

DEVICE u32 result_row(enum number_format format, u32 lane, u32 i)
{
	return format == FORMAT_TENSOR_FP64 ? lane / TILE + 4 * i : 4 * (lane / TILE) + i;
}

DEVICE u32 result_column(u32 lane, u32 i)
{
	(void)i;
	return lane % TILE;
}

/* A quarter of a row. */
struct fragments {
	u64 a, b;
};

DEVICE void load_fragments(struct fragments *to, u32 lane, const tile_rows a, const tile_rows b)
{
	CONVERT(to->a, a[lane % TILE][2 * (lane / TILE)]);
	CONVERT(to->b, b[lane % TILE][2 * (lane / TILE)]);
}

#define VECTOR(type, count) type __attribute__((ext_vector_type(count)))
#define MFMA(instruction, operand, number, x, y, results)                                          \
	do {                                                                                       \
		typedef operand operand_type;                                                      \
		typedef VECTOR(number, 4) result_type;                                             \
		result_type c;                                                                     \
		CONVERT(c, results);                                                               \
		c = __builtin_amdgcn_mfma_##instruction(__builtin_bit_cast(operand_type, x),       \
							__builtin_bit_cast(operand_type, y), c, 0, \
							0, 0);                                     \
		CONVERT(results, c);                                                               \
	} while (0)

DEVICE void multiply_fragments(enum number_format format, const struct fragments *in,
			       struct sums *sums)
{
#if CDNA
	if (format == FORMAT_FP16)
		MFMA(f32_16x16x16f16, VECTOR(_Float16, 4), float, in->a, in->b, sums->f32);
#endif
#if CDNA >= 2
	if (format == FORMAT_BF16)
		MFMA(f32_16x16x16bf16_1k, VECTOR(short, 4), float, in->a, in->b, sums->f32);
	if (format == FORMAT_TENSOR_FP64)
		MFMA(f64_16x16x4f64, double, double, in->a, in->b, sums->f64);
#endif
#if CDNA == 3
	if (format == FORMAT_TF32)
		MFMA(f32_16x16x8_xf32, VECTOR(float, 2), float, in->a, in->b, sums->f32);
#endif
#if CDNA >= 3
	if (format == FORMAT_INT8)
		MFMA(i32_16x16x32_i8, long, int, in->a, in->b, sums->i32);
#elif CDNA
	for (u32 shift = 0; format == FORMAT_INT8 && shift < 64; shift += 32)
		MFMA(i32_16x16x16i8, int, int, (u32)(in->a >> shift), (u32)(in->b >> shift),
		     sums->i32);
#endif
}

#endif

#define ADD(counter, value) __atomic_fetch_add(&(counter), value, __ATOMIC_RELAXED)

DEVICE void report_thread(struct kernel_report *report, u32 first_sm, u64 wrong_bits)
{
	struct sm_report *sm = &report->sms[sm_id() == first_sm ? first_sm % SM_SLOTS : SM_SLOTS];

	ADD(sm->threads, 1U);
	if (wrong_bits) {
		ADD(sm->wrong, 1U);
		__atomic_fetch_or(&sm->bits, wrong_bits, __ATOMIC_RELAXED);
	}
}

/* No two quads within 64 GiB are alike, so that a fault of addressing shows too. */
DEVICE quad pattern(const struct pattern_job *job, u64 index)
{
	quad sum = { 0, 0, 0, 0 };

	for (u32 term = 0; term < job->terms; term++) {
		u32 word = ((u32)index ^ ((job->seed + term) * 0x9e3779b9U)) * 0x85ebca6bU;

		word ^= word >> 15;

		const quad words = { word, word * 0xc2b2ae35U, ~word * 0x27d4eb2fU,
				     (word ^ word >> 7) * 0x165667b1U };

		sum += words;
	}
	return sum ^ job->flip;
}

KERNEL fill(struct pattern_job job)
{
	for (u64 i = thread_index(); i < job.quads; i += thread_count())
		AT(quad, job.memory)[i] = pattern(&job, i);
}

KERNEL verify(struct pattern_job job)
{
	struct kernel_report *report = AT(struct kernel_report, job.report);
	const u32 sm = sm_id();
	u64 wrong_words = 0;
	u32 wrong_bits = 0;

	for (u64 i = thread_index(); i < job.quads; i += thread_count()) {
		const quad wrong = AT(const quad, job.memory)[i] ^ pattern(&job, i);

		UNROLLED for (u32 word = 0; word < 4; word++)
		{
			if (wrong[word]) {
				wrong_words++;
				wrong_bits |= wrong[word];
			}
		}
	}
	if (wrong_words)
		ADD(report->wrong_words, wrong_words);
	report_thread(report, sm, wrong_bits);
}

KERNEL reduce(struct reduce_job job)
{
	const u64 *buffers = AT(const u64, job.buffers);

	for (u64 i = thread_index(); i < job.quads; i += thread_count()) {
		quad sum = { 0, 0, 0, 0 };

		for (u32 rank = 0; rank < job.ranks; rank++)
			sum += AT(const quad, buffers[rank])[job.first_quad + i];
		for (u32 rank = 0; rank < job.ranks; rank++)
			AT(quad, buffers[job.ranks + rank])[job.first_quad + i] = sum;
	}
}

/* What a lane needs for one step. */
struct operands {
	struct fragments fragments;
	struct sums a, b; /* for the FMA units */
};

DEVICE void load_operands(enum number_format format, struct operands *to, u32 lane,
			  const tile_rows a, const tile_rows b)
{
	if (format > FORMAT_FP64) {
		load_fragments(&to->fragments, lane, a, b);
		return;
	}
	UNROLLED for (u32 i = 0; i < RESULTS; i++)
	{
		CONVERT(to->a.f32[i], a[result_row(format, lane, i)]);
		CONVERT(to->a.f64[i], a[result_row(format, lane, i)]);
		CONVERT(to->b.f32[i], b[result_column(lane, i)]);
		CONVERT(to->b.f64[i], b[result_column(lane, i)]);
	}
}

DEVICE void multiply(enum number_format format, const struct operands *in, struct sums *sums)
{
	if (format > FORMAT_FP64) {
		multiply_fragments(format, &in->fragments, sums);
		return;
	}
	UNROLLED for (u32 i = 0; i < RESULTS; i++)
	{
		if (format == FORMAT_FP32)
			sums->f32[i] = fma32(in->a.f32[i], in->b.f32[i], sums->f32[i]);
		else
			sums->f64[i] = fma64(in->a.f64[i], in->b.f64[i], sums->f64[i]);
	}
}

DEVICE u64 result_bits(enum number_format format, const struct sums *sums, u32 i)
{
	u64 wide;
	u32 narrow;

	if (format == FORMAT_FP64 || format == FORMAT_TENSOR_FP64) {
		CONVERT(wide, sums->f64[i]);
		return wide;
	}
	if (format == FORMAT_INT8)
		return (u32)sums->i32[i];
	CONVERT(narrow, sums->f32[i]);
	return narrow;
}

/* Returns the bits in which any of the lane's results is wrong. */
DEVICE u64 work_problem(enum number_format format, const struct problem *problem, u32 repeats)
{
	const u32 lane = thread_index() % LANES;
	struct operands operands[STEPS];
	struct sums sums;
	u64 wrong_bits = 0;

	UNROLLED for (u32 step = 0; step < STEPS; step++)
		load_operands(format, &operands[step], lane, problem->a[step], problem->b[step]);
	UNROLLED for (u32 i = 0; i < RESULTS; i++)
	{
		const u64 start =
			problem->start[result_row(format, lane, i)][result_column(lane, i)];

		CONVERT(sums.f32[i], start);
		CONVERT(sums.f64[i], start);
		CONVERT(sums.i32[i], start);
	}
	for (u32 repeat = 0; repeat < repeats; repeat++)
		UNROLLED for (u32 step = 0; step < STEPS; step++)
			multiply(format, &operands[step], &sums);
	UNROLLED for (u32 i = 0; i < RESULTS; i++) wrong_bits |=
		result_bits(format, &sums, i) ^
		problem->answer[result_row(format, lane, i)][result_column(lane, i)];
	return wrong_bits;
}

DEVICE void solve(enum number_format format, const struct solve_job *job)
{
	if (!(FORMATS & 1U << format))
		return;

	const u32 sm = sm_id();
	u64 wrong_bits = 0;

	for (u32 i = 0; i < job->count; i++)
		wrong_bits |= work_problem(format, AT(const struct problem, job->problems) + i,
					   job->repeats);
	report_thread(AT(struct kernel_report, job->report), sm, wrong_bits);
}

#define DEFINE_SOLVER(NAME, name)                 \
	KERNEL solve_##name(struct solve_job job) \
	{                                         \
		solve(FORMAT_##NAME, &job);       \
	}

NUMBER_FORMATS(DEFINE_SOLVER)

KERNEL describe(struct describe_job job)
{
	const struct kernel_traits traits = { LANES, FORMATS };

	if (thread_index() == 0)
		*AT(struct kernel_traits, job.traits) = traits;
}
/* NOLINTEND(performance-no-int-to-ptr) */
