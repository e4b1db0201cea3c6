/* The layouts follow "Matrix Fragments for mma" in NVIDIA's PTX ISA, and owe nothing to kernels.c,
 * so that a mistake there gives a wrong answer here. */
#include "ptx_mma.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

#define MOST_ROWS 16
#define COLUMNS 8
#define MOST_DEPTH 32

/* The place of element `i` of a lane's fragment. The ISA calls lane / 4 the groupID, and lane % 4
 * the threadID_in_group. */
struct cell {
	unsigned int row, column;
};

typedef struct cell layout(unsigned int group, unsigned int thread, unsigned int i);

static struct cell f64_a(unsigned int group, unsigned int thread, unsigned int i UNUSED)
{
	return (struct cell){ group, thread };
}

static struct cell f64_b(unsigned int group, unsigned int thread, unsigned int i UNUSED)
{
	return (struct cell){ thread, group };
}

static struct cell tf32_a(unsigned int group, unsigned int thread, unsigned int i)
{
	return (struct cell){ i == 0 || i == 2 ? group : group + 8, i < 2 ? thread : thread + 4 };
}

static struct cell tf32_b(unsigned int group, unsigned int thread, unsigned int i)
{
	return (struct cell){ i == 0 ? thread : thread + 4, group };
}

static struct cell half_a(unsigned int group, unsigned int thread, unsigned int i)
{
	return (struct cell){ i < 2 || (i >= 4 && i < 6) ? group : group + 8,
			      thread * 2 + (i & 1) + (i < 4 ? 0 : 8) };
}

static struct cell half_b(unsigned int group, unsigned int thread, unsigned int i)
{
	return (struct cell){ thread * 2 + (i & 1) + (i < 2 ? 0 : 8), group };
}

static struct cell s8_a(unsigned int group, unsigned int thread, unsigned int i)
{
	return (struct cell){ i < 4 || (i >= 8 && i < 12) ? group : group + 8,
			      thread * 4 + (i & 3) + (i < 8 ? 0 : 16) };
}

static struct cell s8_b(unsigned int group, unsigned int thread, unsigned int i)
{
	return (struct cell){ thread * 4 + (i & 3) + (i < 4 ? 0 : 16), group };
}

static struct cell accumulator(unsigned int group, unsigned int thread, unsigned int i)
{
	return (struct cell){ i < 2 ? group : group + 8, thread * 2 + (i & 1) };
}

/* An integer has no exponent. TF32 ignores the bits below its fraction. */
struct type {
	int bits, exponent_bits, fraction_bits;
};

static const struct type f64 = { 64, 11, 52 }, f32 = { 32, 8, 23 }, tf32 = { 32, 8, 10 },
			 f16 = { 16, 5, 10 }, bf16 = { 16, 8, 7 }, s32 = { 32 }, s8 = { 8 };

static const struct ptx_mma {
	const char *opcode;
	unsigned int rows, depth;
	const struct type *operand, *result;
	layout *a, *b;
} instructions[] = {
#define MMA(shape, types) "mma.sync.aligned." shape ".row.col." types
	{ MMA("m8n8k4", "f64.f64.f64.f64"), 8, 4, &f64, &f64, f64_a, f64_b },
	{ MMA("m16n8k8", "f32.tf32.tf32.f32"), 16, 8, &tf32, &f32, tf32_a, tf32_b },
	{ MMA("m16n8k16", "f32.f16.f16.f32"), 16, 16, &f16, &f32, half_a, half_b },
	{ MMA("m16n8k16", "f32.bf16.bf16.f32"), 16, 16, &bf16, &f32, half_a, half_b },
	{ MMA("m16n8k32", "s32.s8.s8.s32"), 16, 32, &s8, &s32, s8_a, s8_b },
};

const struct ptx_mma *ptx_mma_find(const char *opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(instructions); i++)
		if (strcmp(instructions[i].opcode, opcode) == 0)
			return &instructions[i];
	return NULL;
}

static unsigned int in_one_register(const struct type *type)
{
	return type->bits < 32 ? 32U / (unsigned int)type->bits : 1;
}

struct ptx_register_counts ptx_mma_registers(const struct ptx_mma *mma)
{
	const unsigned int in_all_lanes = WARP_LANES * in_one_register(mma->operand);

	return (struct ptx_register_counts){ mma->rows * mma->depth / in_all_lanes,
					     mma->depth * COLUMNS / in_all_lanes,
					     mma->rows * COLUMNS / WARP_LANES };
}

/* significand * 2 ^ (exponent - its type's fraction bits) */
struct number {
	int64_t significand;
	int exponent;
};

static uint64_t low_bits(uint64_t bits, int count)
{
	return bits & ~0ULL >> (64 - count);
}

/* The ISA leaves subnormal operands unspecified, so they count as zero. */
static struct number decode(const struct type *type, uint64_t bits)
{
	const bool negative = bits >> (type->bits - 1) & 1;

	if (!type->exponent_bits)
		return (struct number){ (int64_t)low_bits(bits, type->bits) -
					((int64_t)negative << type->bits) };

	const int below_exponent = type->bits - 1 - type->exponent_bits;
	const int biased = (int)low_bits(bits >> below_exponent, type->exponent_bits);
	const uint64_t fraction =
		low_bits(bits, below_exponent) >> (below_exponent - type->fraction_bits);
	const int64_t size = biased ? (int64_t)(1ULL << type->fraction_bits | fraction) : 0;

	return (struct number){ negative ? -size : size,
				biased - ((1 << (type->exponent_bits - 1)) - 1) };
}

static struct number element(const struct type *type, const uint64_t *registers, unsigned int i)
{
	const unsigned int count = in_one_register(type);

	return decode(type, registers[i / count] >> i % count * (unsigned int)type->bits);
}

__extension__ typedef __int128 wide;

/* Times 2 ^ `by`, rounded toward zero. */
static int64_t shifted(wide value, int by)
{
	const wide size = value < 0 ? -value : value;
	const int64_t moved = (int64_t)(by >= 0 ? size << by : by > -127 ? size >> -by : 0);

	return value < 0 ? -moved : moved;
}

/* `sum` * 2 ^ `scale`, rounded toward zero. */
static uint64_t encode(const struct type *type, int64_t sum, int scale)
{
	const int width = sum ? 64 - __builtin_clzll((uint64_t)(sum < 0 ? -sum : sum)) : 0;
	const int excess = width - (type->fraction_bits + 1);
	const double value = ldexp((double)shifted(sum, -excess), scale + excess);
	const float narrow = type == &f32 ? (float)value : 0;
	uint64_t bits = 0;

	memcpy(&bits, type == &f32 ? (const void *)&narrow : &value, (size_t)type->bits / 8);
	return bits;
}

/* The ISA leaves the rounding unspecified, and each generation has its own. This is harsher than
 * any: every term is cut to a result's precision at the largest exponent among them, and so is the
 * sum. An answer that comes out right here needs no rounding at all. */
static uint64_t add_floats(const struct ptx_mma *mma, const struct number *a,
			   const struct number *b, struct number c)
{
	int largest = c.significand ? c.exponent : INT_MIN / 2;

	/* The product of two significands can carry into the next exponent. */
	for (unsigned int k = 0; k < mma->depth; k++)
		if (a[k].significand && b[k].significand &&
		    a[k].exponent + b[k].exponent + 1 > largest)
			largest = a[k].exponent + b[k].exponent + 1;

	const int scale = largest - mma->result->fraction_bits;
	const int product_scale = scale + 2 * mma->operand->fraction_bits;
	int64_t sum = c.significand ? shifted(c.significand, c.exponent - largest) : 0;

	for (unsigned int k = 0; k < mma->depth; k++)
		if (a[k].significand && b[k].significand)
			sum += shifted((wide)a[k].significand * b[k].significand,
				       a[k].exponent + b[k].exponent - product_scale);
	return encode(mma->result, sum, scale);
}

static uint64_t add_integers(const struct ptx_mma *mma, const struct number *a,
			     const struct number *b, struct number c)
{
	int64_t sum = c.significand;

	for (unsigned int k = 0; k < mma->depth; k++)
		sum += a[k].significand * b[k].significand;
	return (uint32_t)sum;
}

void ptx_mma_multiply(const struct ptx_mma *mma, struct ptx_fragments lanes[WARP_LANES])
{
	struct number rows_of_a[MOST_ROWS][MOST_DEPTH] = { 0 };
	struct number columns_of_b[COLUMNS][MOST_DEPTH] = { 0 };

	for (unsigned int lane = 0; lane < WARP_LANES; lane++) {
		for (unsigned int i = 0; i < mma->rows * mma->depth / WARP_LANES; i++) {
			const struct cell at = mma->a(lane / 4, lane % 4, i);

			rows_of_a[at.row][at.column] = element(mma->operand, lanes[lane].a, i);
		}
		for (unsigned int i = 0; i < mma->depth * COLUMNS / WARP_LANES; i++) {
			const struct cell at = mma->b(lane / 4, lane % 4, i);

			columns_of_b[at.column][at.row] = element(mma->operand, lanes[lane].b, i);
		}
	}
	for (unsigned int lane = 0; lane < WARP_LANES; lane++) {
		for (unsigned int i = 0; i < mma->rows * COLUMNS / WARP_LANES; i++) {
			const struct cell at = accumulator(lane / 4, lane % 4, i);

			lanes[lane].c[i] = (mma->result->exponent_bits ? add_floats : add_integers)(
				mma, rows_of_a[at.row], columns_of_b[at.column],
				decode(mma->result, lanes[lane].c[i]));
		}
	}
}
