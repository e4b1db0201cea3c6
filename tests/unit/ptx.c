/* The committed PTX in the interpreter, against the answers that the host works out. */
#include <stdio.h>
#include <stdlib.h>

#include "../sim/ptx.h"
#include "../sim/ptx_mma.h"
#include "load/builtin/problems.h"
#include "unit.h"

#define SEEDS 40
#define SM 77U
#define BASE 0x7f0000000000ULL
#define ADDRESS(member) (BASE + offsetof(struct memory, member))

extern const char builtin_kernels_sm_52[], builtin_kernels_sm_80[];

static const char *const solvers[FORMAT_COUNT] = {
#define SOLVER(NAME, name) "solve_" #name,
	NUMBER_FORMATS(SOLVER)
};

static struct memory {
	struct kernel_report report;
	struct problem problems[PROBLEMS];
} memory;

static struct ptx_error err;
static u64 stuck_at_0, stuck_at_1;

static void *locate(uint64_t address, size_t size)
{
	return address - BASE <= sizeof(memory) - size ? (char *)&memory + (address - BASE) : NULL;
}

static uint64_t stick(uint64_t bits)
{
	return (bits & ~stuck_at_0) | stuck_at_1;
}

static struct ptx_module *load(const char *text)
{
	struct ptx_module *module = ptx_module_create(text, &err);

	if (!module)
		fail_msg("%s", err.text);
	return module;
}

/* On one warp. */
static bool run(const struct ptx_module *module, const char *name, const void *job)
{
	const struct ptx_launch launch = { ptx_find_kernel(module, name), job, 1, WARP_LANES };

	assert_non_null(launch.kernel);
	memset(&memory.report, 0, sizeof(memory.report));
	return ptx_run_block(&launch, 0, &(struct ptx_sm){ SM, locate, stick }, &err);
}

/* Returns the wrong bits. */
static u64 solve(const struct ptx_module *module, enum number_format format, u32 count, u32 repeats)
{
	const struct solve_job job = { ADDRESS(problems), ADDRESS(report), count, repeats };

	if (!run(module, solvers[format], &job))
		fail_msg("%s", err.text);
	assert_int_equal(memory.report.sms[SM].threads, WARP_LANES);
	return memory.report.sms[SM].bits;
}

static void solve_many(const char *text, enum number_format last)
{
	struct ptx_module *module = load(text);

	for (enum number_format format = 0; format <= last; format++) {
		for (uint64_t seed = 0; seed < SEEDS; seed++) {
			problems_make(memory.problems, format, seed << 32);
			if (solve(module, format, PROBLEMS, 1))
				fail_msg("%s is wrong", format_names[format]);
			problem_make_repeatable(memory.problems, format, seed << 32);
			if (solve(module, format, 1, 3))
				fail_msg("%s is wrong when repeated", format_names[format]);
		}
	}
	ptx_module_destroy(module);
}

TEST(every_answer_is_exact_under_the_harshest_rounding)
{
	solve_many(builtin_kernels_sm_80, FORMAT_COUNT - 1);
	solve_many(builtin_kernels_sm_52, FORMAT_FP64);
}

static bool finds_wrong_answer(const struct ptx_module *module, enum number_format format)
{
	return solve(module, format, 1, 1) || solve(module, format, PROBLEMS, 1);
}

TEST(every_stuck_bit_of_every_format_is_caught)
{
	struct ptx_module *module = load(builtin_kernels_sm_80);

	for (enum number_format format = 0; format < FORMAT_COUNT; format++) {
		const int bits = format == FORMAT_FP64 || format == FORMAT_TENSOR_FP64 ? 64 : 32;

		problems_make(memory.problems, format, 1);
		for (int i = 0; i < 2 * bits; i++) {
			*(i % 2 ? &stuck_at_1 : &stuck_at_0) = 1ULL << i / 2;

			const bool caught = finds_wrong_answer(module, format);

			stuck_at_0 = stuck_at_1 = 0;
			if (!caught)
				fail_msg("%s: bit %d at %d", format_names[format], i / 2, i % 2);
		}
	}
	ptx_module_destroy(module);
}

TEST(every_result_of_a_tile_is_compared)
{
	struct ptx_module *module = load(builtin_kernels_sm_80);

	for (enum number_format format = 0; format < FORMAT_COUNT; format++) {
		problem_make_repeatable(memory.problems, format, 1);
		for (unsigned int i = 0; i < TILE * TILE; i++) {
			u64 *answer = &memory.problems[0].answer[i / TILE][i % TILE];

			*answer ^= 4;
			assert_int_equal(solve(module, format, 1, 0), 4);
			assert_int_equal(memory.report.sms[SM].wrong, 1);
			*answer ^= 4;
		}
	}
	ptx_module_destroy(module);
}

/* 2 ^ 24 - 2 ^ 24 + 1, in the first result. */
TEST(the_tensor_cores_here_lose_what_lies_below_the_largest_term)
{
	const struct ptx_mma *mma =
		ptx_mma_find("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32");
	const u32 one = 0x3f800000;
	struct ptx_fragments lanes[WARP_LANES] = { { { one }, { one }, { 0x4b800000 } },
						   { { 0xcb800000 }, { one } } };

	ptx_mma_multiply(mma, lanes);
	assert_int_equal(lanes[0].c[0], 0);
}

static const char *kernel_of(const char *body)
{
	static char text[1024];

	snprintf(text, sizeof(text),
		 ".version 7.0 .target sm_80 .address_size 64\n"
		 ".visible .entry k(.param .align 8 .b8 job[8]) {\n"
		 ".reg .pred %%p<1>; .reg .b32 %%r<4>; .reg .b64 %%rd<1>;\n"
		 "ld.param.u64 %%rd0, [job];\n%s }",
		 body);
	return text;
}

TEST(text_that_the_interpreter_does_not_know_is_refused)
{
	static const char *const cases[][2] = {
		{ "sub.s32 %r0, %r0, 1;", "line 5: unknown opcode 'sub.s32'" },
		{ "setp.lt.s32 %p0, %r0, 1;", "unknown opcode" },
		{ "{ .reg .b32 tmp; mov.b64 {tmp, %r0}, %rd0; }", "unexpected '{'" },
		{ "mov.b32 %r0, 0f3F800000;", "unexpected '0f3F800000'" },
		{ "mov.u32 %r4, 0;", "no such register as '%r4'" },
		{ "mov.u32 %r0, %laneid;", "no such register" },
		{ "add.s32 %r0, %r0, 1, 2;", "unexpected ','" },
		{ "bra nowhere;", "no such label" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_null(ptx_module_create(kernel_of(cases[i][0]), &err));
		assert_contains(err.text, cases[i][1]);
	}
}

TEST(a_bad_access_or_a_divided_warp_stops_the_kernel)
{
	static const char *const cases[][2] = {
		{ "ld.global.u32 %r0, [%rd0+-4];", "line 5: ld.global.u32: illegal address" },
		{ "atom.global.add.u32 %r0, [%rd0+100000000], 1;", "illegal address" },
		{ "ld.param.u32 %r0, [job+8];", "illegal address" },
		{ "st.global.v4.u32 [%rd0+8], {%r0, %r1, %r2, %r3};", "misaligned address" },
		{ "mov.u32 %r0, %tid.x; setp.eq.s32 %p0, %r0, 5; @%p0 ret;"
		  "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"
		  " {%rd0, %rd0}, {%rd0}, {%rd0}, {%rd0, %rd0};",
		  "only a part of the warp" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ptx_module *module = load(kernel_of(cases[i][0]));

		assert_false(run(module, "k", &(u64){ BASE }));
		assert_contains(err.text, cases[i][1]);
		ptx_module_destroy(module);
	}
}

RUN_TESTS(cmocka_unit_test(every_answer_is_exact_under_the_harshest_rounding),
	  cmocka_unit_test(every_stuck_bit_of_every_format_is_caught),
	  cmocka_unit_test(every_result_of_a_tile_is_compared),
	  cmocka_unit_test(the_tensor_cores_here_lose_what_lies_below_the_largest_term),
	  cmocka_unit_test(text_that_the_interpreter_does_not_know_is_refused),
	  cmocka_unit_test(a_bad_access_or_a_divided_warp_stops_the_kernel))
