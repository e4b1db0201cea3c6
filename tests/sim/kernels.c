/* The product's kernels, built for the host. A thread holds one result of a tile, and threads run
 * one after another. The tensor cores are worked out from the bits of the operands. */
#include <math.h>
#include <string.h>

#include "gpu.h"

#define KERNEL static void
#define DEVICE static inline
#define LANES 256U
#define FORMATS running.formats
#define UNROLLED

#define NVIDIA_LANES 32U
#define TENSOR_TFLOP_S 620
#define FMA_TFLOP_S 60
#define FLIPPED_BIT 1U
/* More would change nothing: either one is asked for, or the steps undo each other. */
#define MOST_REPEATS 2
#define MOST_PRODUCTS 256

static struct {
	u32 thread, threads, sm;
	unsigned int formats;
	const char *kernel;
} running;

static u32 thread_index(void)
{
	return running.thread;
}

static u32 thread_count(void)
{
	return running.threads;
}

static u32 sm_id(void)
{
	return running.sm;
}

static u32 result_row(enum number_format format, u32 lane, u32 i)
{
	(void)format;
	return (lane + i) / TILE;
}

static u32 result_column(u32 lane, u32 i)
{
	return (lane + i) % TILE;
}

/* Pass a result of `size` bytes through the running SM's faults. */
static void spoil(enum number_format format, void *result, size_t size)
{
	const struct stuck_bit *stuck = &sim_current->stuck;
	u64 bits = 0;

	if (stuck->bit < 0 || stuck->sm != (int)running.sm ||
	    (stuck->format >= 0 && stuck->format != (int)format))
		return;
	memcpy(&bits, result, size);
	bits = stuck->level ? bits | 1ULL << stuck->bit : bits & ~(1ULL << stuck->bit);
	memcpy(result, &bits, size);
}

static float fma32(float a, float b, float c)
{
	float sum = fmaf(a, b, c);

	spoil(FORMAT_FP32, &sum, sizeof(sum));
	return sum;
}

static double fma64(double a, double b, double c)
{
	double sum = fma(a, b, c);

	spoil(FORMAT_FP64, &sum, sizeof(sum));
	return sum;
}

struct fragments {
	const u32 *a, *b;
	u32 lane;
};

static void load_fragments(struct fragments *to, u32 lane, const u32 a[TILE][ROW_WORDS],
			   const u32 b[TILE][ROW_WORDS])
{
	*to = (struct fragments){ a[lane / TILE], b[lane % TILE], lane };
}

struct sums;
static void multiply_fragments(enum number_format format, const struct fragments *in,
			       struct sums *sums);

#include "load/builtin/kernels.c" /* NOLINT(bugprone-suspicious-include) */

static double from_float_bits(u32 bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static double from_half_bits(u32 bits)
{
	const int exponent = (int)(bits >> 10 & 31);

	return (bits >> 15 ? -1 : 1) *
	       ldexp((bits & 1023) + (exponent ? 1024 : 0), (exponent ? exponent : 1) - 25);
}

static double element(enum number_format format, const u32 *row, size_t k)
{
	double wide;

	switch (format) {
	case FORMAT_TENSOR_FP64:
		memcpy(&wide, row + 2 * k, sizeof(wide));
		return wide;
	case FORMAT_TF32:
		return from_float_bits(row[k] & 0xffffe000);
	case FORMAT_BF16:
		return from_float_bits(row[k / 2] >> 16 * (k % 2) << 16);
	case FORMAT_FP16:
		return from_half_bits(row[k / 2] >> 16 * (k % 2) & 0xffff);
	default:
		return (signed char)(row[k / 4] >> 8 * (k % 4));
	}
}

static const size_t depths[FORMAT_COUNT] = {
	[FORMAT_FP32] = 1,  [FORMAT_FP64] = 1,  [FORMAT_TENSOR_FP64] = 4, [FORMAT_TF32] = 8,
	[FORMAT_FP16] = 16, [FORMAT_BF16] = 16, [FORMAT_INT8] = 32,
};

/* Every block works the same problems, so the first one's products are kept for the rest. */
static double products[MOST_PRODUCTS][LANES];
static size_t products_used;

static void multiply_fragments(enum number_format format, const struct fragments *in,
			       struct sums *sums)
{
	double *product = &products[products_used % MOST_PRODUCTS][in->lane];

	if (running.thread < LANES || products_used >= MOST_PRODUCTS) {
		*product = 0;
		for (size_t k = 0; k < depths[format]; k++)
			*product += element(format, in->a, k) * element(format, in->b, k);
	}
	products_used++;
	if (format == FORMAT_TENSOR_FP64) {
		sums->f64[0] += *product;
		spoil(format, sums->f64, sizeof(double));
	} else if (format == FORMAT_INT8) {
		sums->i32[0] = (int)((u32)sums->i32[0] + (u32)(int)*product);
		spoil(format, sums->i32, sizeof(int));
	} else {
		sums->f32[0] = (float)(sums->f32[0] + *product);
		spoil(format, sums->f32, sizeof(float));
	}
}

#define EACH_THREAD                                                                             \
	for (running.thread = 0;                                                                \
	     running.thread < running.threads &&                                                \
	     (running.sm = sim_sm_id(running.thread / BLOCK_THREADS % sim_current->sms), true); \
	     running.thread++)

/* Returns whether the PTX has run, in place of the host's build. */
static bool interpreted(int format, const void *job)
{
	if (sim_current->ptx &&
	    !sim_interpret(running.kernel, format, running.threads / BLOCK_THREADS, job))
		sim_current->error = ILLEGAL_ADDRESS;
	return sim_current->ptx;
}

static void charge_bytes(double bytes, double gb_s)
{
	sim_current->clock_s += bytes / gb_s / 1e9;
}

static bool run_pattern(void (*kernel)(struct pattern_job), const struct pattern_job *job)
{
	if (!sim_reach(job->memory, job->quads * QUAD_BYTES) ||
	    (kernel == verify && !sim_reach(job->report, sizeof(struct kernel_report))))
		return false;
	if (!interpreted(-1, job)) {
		EACH_THREAD
		kernel(*job);
	}
	charge_bytes((double)job->quads * QUAD_BYTES, 2 * sim_gb_s(sim_current, sim_current));
	return true;
}

/* The links carry the slices in and out at once, and the slowest sets the pace. */
static bool run_reduce(const struct reduce_job *job)
{
	const u64 *buffers = sim_reach(job->buffers, 2 * sizeof(u64) * job->ranks);
	const size_t bytes = job->quads * QUAD_BYTES;
	double slowest = INFINITY;
	u32 *slice = NULL;

	for (u32 i = 0; buffers && i < 2 * job->ranks; i++) {
		struct sim_gpu *owner = NULL;

		slice = sim_reach(buffers[i] + job->first_quad * QUAD_BYTES, bytes);
		if (!slice)
			return false;
		sim_memory(buffers[i], 1, &owner);
		if (owner != sim_current)
			slowest = fmin(slowest, sim_gb_s(owner, sim_current));
	}
	if (!slice)
		return false;
	if (!interpreted(-1, job)) {
		EACH_THREAD
		reduce(*job);
	}
	if (bytes && sim_miscalculates(sim_current))
		*slice ^= FLIPPED_BIT;
	if (job->ranks > 1)
		charge_bytes(2.0 * (job->ranks - 1) * (double)bytes, slowest);
	else
		charge_bytes((double)bytes, sim_gb_s(sim_current, sim_current));
	return true;
}

static bool run_solver(enum number_format format, void (*kernel)(struct solve_job),
		       struct solve_job job)
{
	const double tflop_s = format > FORMAT_FP64 ? TENSOR_TFLOP_S : FMA_TFLOP_S;
	const u32 warps = running.threads / (sim_current->ptx ? NVIDIA_LANES : LANES);

	if (!sim_reach(job.problems, job.count * sizeof(struct problem)) ||
	    !sim_reach(job.report, sizeof(struct kernel_report)))
		return false;
	sim_current->clock_s += 2.0 * STEPS * TILE * TILE * (double)depths[format] * job.count *
				job.repeats * warps /
				(tflop_s * 1e10 * (double)sim_current->percent);
	job.repeats = job.repeats < MOST_REPEATS ? job.repeats : MOST_REPEATS;
	if (sim_miscalculates(sim_current))
		sim_current->stuck = (struct stuck_bit){ 0, 1, 1, -1 };
	if (interpreted((int)format, &job))
		return true;
	EACH_THREAD
	{
		products_used = 0;
		kernel(job);
	}
	return true;
}

static bool run_describe(const struct describe_job *job)
{
	running.thread = 0;
	if (!sim_reach(job->traits, sizeof(struct kernel_traits)))
		return false;
	if (!interpreted(-1, job))
		describe(*job);
	return true;
}

/* Returns false for an illegal address. */
static bool run(const char *kernel, const void *job)
{
#define SOLVER(NAME, name)                       \
	if (strcmp(kernel, "solve_" #name) == 0) \
		return run_solver(FORMAT_##NAME, solve_##name, *(const struct solve_job *)job);
	NUMBER_FORMATS(SOLVER)
	if (strcmp(kernel, "reduce") == 0)
		return run_reduce(job);
	if (strcmp(kernel, "describe") == 0)
		return run_describe(job);
	return run_pattern(strcmp(kernel, "fill") == 0 ? fill : verify, job);
}

unsigned int sim_launch(const char *kernel, unsigned int formats, unsigned int blocks,
			const void *job)
{
	running.threads = blocks * BLOCK_THREADS;
	running.formats = formats;
	running.kernel = kernel;
	if (!sim_current->error && !run(kernel, job))
		sim_current->error = ILLEGAL_ADDRESS;
	sim_apply_stuck_cells();
	return 0;
}
