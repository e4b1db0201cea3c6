#include "load/builtin/problems.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define MOST_DEPTH (ROW_WORDS * sizeof(u32))

const char *const format_names[FORMAT_COUNT] = {
	[FORMAT_FP32] = "FP32", [FORMAT_FP64] = "FP64", [FORMAT_TENSOR_FP64] = "tensor FP64",
	[FORMAT_TF32] = "TF32", [FORMAT_FP16] = "FP16", [FORMAT_BF16] = "BF16",
	[FORMAT_INT8] = "INT8",
};

/* How a number is stored. An integer has no exponent. */
struct encoding {
	unsigned int bits;
	unsigned int exponent_bits;
};

static const struct format {
	struct encoding operand, result;
	int precision;               /* the significant bits of an operand */
	int result_precision;        /* and of a result */
	unsigned int depth;          /* the numbers of a row that are multiplied */
	int least_scale, most_scale; /* powers of two that keep an operand normal */
} formats[FORMAT_COUNT] = {
	[FORMAT_FP32] = { { 32, 8 }, { 32, 8 }, 24, 24, 1, -55, 30 },
	[FORMAT_FP64] = { { 64, 11 }, { 64, 11 }, 53, 53, 1, -400, 400 },
	[FORMAT_TENSOR_FP64] = { { 64, 11 }, { 64, 11 }, 53, 53, 4, -400, 400 },
	[FORMAT_TF32] = { { 32, 8 }, { 32, 8 }, 11, 24, 8, -40, 40 },
	[FORMAT_FP16] = { { 16, 5 }, { 32, 8 }, 11, 24, 16, -14, 5 },
	[FORMAT_BF16] = { { 16, 8 }, { 32, 8 }, 8, 24, 16, -40, 40 },
	[FORMAT_INT8] = { { 8, 0 }, { 32, 0 }, 7, 31, 32, 0, 0 },
};

/* SplitMix64 */
static uint64_t next_random(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

static int random_between(uint64_t *state, int least, int most)
{
	return least + (int)(next_random(state) % (uint64_t)(most - least + 1));
}

/* Of either sign: from `least` to below `least` + `span` units of 2 ^ `scale`. */
static double random_number(uint64_t *state, uint64_t least, uint64_t span, int scale)
{
	const uint64_t random = next_random(state);

	return ldexp((double)(least + (random >> 1) % span) * (random & 1 ? -1 : 1), scale);
}

/* `value` must be one that the encoding holds exactly. */
static u64 encode(struct encoding encoding, double value)
{
	const unsigned int fraction_bits = encoding.bits - 1 - encoding.exponent_bits;
	u64 bits;

	if (!encoding.exponent_bits)
		return (u64)(long long)value & ((1ULL << encoding.bits) - 1);
	memcpy(&bits, &value, sizeof(bits));

	const u64 exponent = (bits >> 52 & 0x7ff) - 1023 + (1U << (encoding.exponent_bits - 1)) - 1;

	return bits >> 63 << (encoding.bits - 1) | (value != 0 ? exponent << fraction_bits : 0) |
	       (bits & ((1ULL << 52) - 1)) >> (52 - fraction_bits);
}

struct factor {
	double numbers[STEPS][TILE][MOST_DEPTH];
};

static void make_factor(struct factor *factor, const struct format *format, uint64_t *state,
			int bits, int scale)
{
	for (unsigned int step = 0; step < STEPS; step++)
		for (unsigned int row = 0; row < TILE; row++)
			for (unsigned int k = 0; k < format->depth; k++)
				factor->numbers[step][row][k] =
					random_number(state, 1, (1ULL << bits) - 1, scale);
}

/* The second half of the steps repeats the first, times `sign`. */
static void mirror(struct factor *factor, const struct format *format, double sign)
{
	for (unsigned int step = STEPS / 2; step < STEPS; step++)
		for (unsigned int row = 0; row < TILE; row++)
			for (unsigned int k = 0; k < format->depth; k++)
				factor->numbers[step][row][k] =
					sign * factor->numbers[step - STEPS / 2][row][k];
}

/* GPUs and their hosts are little-endian. */
static void pack(u32 rows[STEPS][TILE][ROW_WORDS], const struct factor *factor,
		 const struct format *format)
{
	const size_t size = format->operand.bits / 8;

	for (unsigned int step = 0; step < STEPS; step++) {
		for (unsigned int row = 0; row < TILE; row++) {
			for (unsigned int k = 0; k < format->depth; k++) {
				const u64 bits =
					encode(format->operand, factor->numbers[step][row][k]);

				memcpy((char *)rows[step][row] + k * size, &bits, size);
			}
		}
	}
}

static double work_out(const struct format *format, const struct factor *a, const struct factor *b,
		       unsigned int row, unsigned int column, double sum)
{
	const bool in_floats = format->result_precision == 24;

	for (unsigned int step = 0; step < STEPS; step++) {
		for (unsigned int k = 0; k < format->depth; k++) {
			const double x = a->numbers[step][row][k];
			const double y = b->numbers[step][column][k];

			sum = in_floats ? (double)fmaf((float)x, (float)y, (float)sum)
					: fma(x, y, sum);
		}
	}
	return sum;
}

static int least(int a, int b)
{
	return a < b ? a : b;
}

/* A sum starts at one to three quarters of what a result holds exactly, and its products add up to
 * less than a quarter. So it stays exact, and often needs its lowest bit. */
static void make(struct problem *problem, const struct format *format, uint64_t *state,
		 bool repeatable)
{
	const int exact_bits = format->result_precision - 2 - __builtin_ctz(STEPS * format->depth);
	const bool rounds = format->depth == 1 && !repeatable;
	const int product_bits =
		rounds ? 2 * format->precision : least(exact_bits, 2 * format->precision);
	const int widest = least(format->precision, product_bits - 1);
	const int a_bits = repeatable ? product_bits / 2
				      : random_between(state, product_bits - widest, widest);
	const int a_scale = random_between(state, format->least_scale, format->most_scale);
	const int b_scale = random_between(state, format->least_scale, format->most_scale);
	const int start_scale = a_scale + b_scale + (rounds ? product_bits - exact_bits : 0);
	const uint64_t quarter = 1ULL << (format->result_precision - 2);
	struct factor a;
	struct factor b;

	memset(problem, 0, sizeof(*problem));
	make_factor(&a, format, state, a_bits, a_scale);
	make_factor(&b, format, state, product_bits - a_bits, b_scale);
	if (repeatable) {
		mirror(&a, format, -1);
		mirror(&b, format, 1);
	}
	pack(problem->a, &a, format);
	pack(problem->b, &b, format);
	for (unsigned int row = 0; row < TILE; row++) {
		for (unsigned int column = 0; column < TILE; column++) {
			const double start =
				random_number(state, quarter, 2 * quarter, start_scale);

			problem->start[row][column] = encode(format->result, start);
			problem->answer[row][column] = encode(
				format->result, work_out(format, &a, &b, row, column, start));
		}
	}
}

static bool show_every_bit(const struct problem problems[PROBLEMS], struct encoding result)
{
	const u64 all = ~0ULL >> (64 - result.bits);
	u64 ones = 0;
	u64 zeroes = 0;

	for (size_t i = 0; i < (size_t)PROBLEMS * TILE * TILE; i++) {
		const u64 answer = problems[i / TILE / TILE].answer[i / TILE % TILE][i % TILE];

		ones |= answer;
		zeroes |= ~answer & all;
	}
	return ones == all && zeroes == all;
}

void problems_make(struct problem problems[PROBLEMS], enum number_format format, uint64_t seed)
{
	do {
		for (size_t i = 0; i < PROBLEMS; i++)
			make(&problems[i], &formats[format], &seed, false);
	} while (!show_every_bit(problems, formats[format].result));
}

void problem_make_repeatable(struct problem *problem, enum number_format format, uint64_t seed)
{
	make(problem, &formats[format], &seed, true);
}

double problem_operations(enum number_format format)
{
	return 2.0 * STEPS * TILE * TILE * formats[format].depth;
}
