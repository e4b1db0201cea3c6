/* Matrix products whose answers are the same on every sound GPU.
 *
 * Tensor cores round in their own way in each generation. So their operands are whole multiples of
 * one power of two, and small enough that no partial sum needs rounding. The FMA units follow IEEE
 * 754, and get operands of full precision. */
#pragma once

#include <stdint.h>

#include "load/builtin/kernels.h"

#define PROBLEMS 16

extern const char *const format_names[FORMAT_COUNT];

/* Fresh ones for each seed. Among their answers each bit is both set and clear, so that every stuck
 * bit of a result shows. */
void problems_make(struct problem problems[PROBLEMS], enum number_format format, uint64_t seed);

/* One whose steps undo each other, so that its answer holds for any number of repeats, and one
 * wrong step stays in it. */
void problem_make_repeatable(struct problem *problem, enum number_format format, uint64_t seed);

/* The multiplications and additions of one repeat. */
double problem_operations(enum number_format format);
