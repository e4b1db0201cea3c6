#include "load/builtin/compute.h"

#include "accel/accel.h"
#include "base/text.h"
#include "load/builtin/problems.h"

/* Short, as a killed process leaves the GPU only when its kernel has. */
#define LAUNCH_S 0.04
#define FIRST_REPEATS 64U
#define MOST_REPEATS (1U << 26)
#define SAMPLE_EVERY 8

static const char *const solvers[FORMAT_COUNT] = {
#define SOLVER(NAME, name) "solve_" #name,
	NUMBER_FORMATS(SOLVER)
#undef SOLVER
};

static bool has_format(const struct session *session, enum number_format format)
{
	return session->traits.formats & 1U << format;
}

static uint64_t fresh_seed(void)
{
	return pattern_over(0, 0).seed;
}

bool compute_prepare(struct compute_test *test)
{
	return CALL(test->session->driver, allocate, &test->problems,
		    PROBLEMS * sizeof(struct problem));
}

static bool check_answers(const struct compute_test *test, enum number_format format)
{
	struct kernel_report report;
	struct note where = { "an SM" };
	unsigned int covered = 0;
	unsigned int wrong = 0;
	unsigned int first = 0;

	if (!session_read_report(test->session, &report))
		return false;
	for (unsigned int sm = SM_SLOTS; sm-- > 0;) {
		covered += report.sms[sm].threads > 0;
		wrong += report.sms[sm].wrong > 0;
		first = report.sms[sm].wrong ? sm : first;
	}
	if (covered > figure_get(&test->found->figures, FIGURE_SMS_TESTED))
		figure_set(&test->found->figures, FIGURE_SMS_TESTED, covered);
	if (!wrong && !report.sms[SM_SLOTS].wrong)
		return true;
	if (wrong)
		TEXT_FORMAT(where.text, "SM %u", first);
	if (wrong > 1)
		TEXT_APPEND(where.text, " and %u more of %u", wrong - 1, covered);
	return driver_fail(test->session->driver, LOAD_WRONG, CUDA_MISCALCULATES " in %s on %s",
			   format_names[format], where.text);
}

bool compute_known_answers(const struct compute_test *test)
{
	const struct session *session = test->session;
	struct solve_job job = { test->problems, session->report, PROBLEMS, 1 };
	struct problem *problems = must_allocate(calloc(PROBLEMS, sizeof(*problems)));
	bool right = true;

	test->found->tested_formats[0] = '\0';
	for (enum number_format format = 0; right && format < FORMAT_COUNT; format++) {
		if (!has_format(session, format))
			continue;
		problems_make(problems, format, fresh_seed());
		right = CALL(session->driver, upload, test->problems, problems,
			     PROBLEMS * sizeof(*problems)) &&
			session_clear_report(session) &&
			session_launch(session, solvers[format], &job) &&
			check_answers(test, format);
		TEXT_APPEND(test->found->tested_formats, "%s%s", format ? "," : "",
			    format_names[format]);
	}
	free(problems);
	return right;
}

static void keep_sample(const struct compute_test *test)
{
	const struct gpu_sample sample = accel_sample(test->source, test->session->gpu);
	struct tallies *figures = &test->found->figures;

	if (fact_true(sample.clock_mhz))
		figure_set(figures, FIGURE_CLOCK, (double)sample.clock_mhz.value);
	if (fact_true(sample.power_mw))
		figure_set(figures, FIGURE_POWER, (double)sample.power_mw.value / 1000);
	if (fact_true(sample.power_limit_mw))
		figure_set(figures, FIGURE_POWER_LIMIT, (double)sample.power_limit_mw.value / 1000);
	if ((double)sample.temperature.value > figure_get(figures, FIGURE_TEMPERATURE))
		figure_set(figures, FIGURE_TEMPERATURE, (double)sample.temperature.value);
}

static enum number_format fastest_format(const struct session *session)
{
	if (has_format(session, FORMAT_BF16))
		return FORMAT_BF16;
	return has_format(session, FORMAT_FP16) ? FORMAT_FP16 : FORMAT_FP32;
}

static u32 next_repeats(u32 repeats, double took_s)
{
	const double wanted = repeats * LAUNCH_S / took_s;

	return wanted > MOST_REPEATS ? MOST_REPEATS : (u32)wanted + 1;
}

bool compute_burn(const struct compute_test *test, double seconds)
{
	const struct session *session = test->session;
	const enum number_format format = fastest_format(session);
	const u64 warps = session_threads(session) / session->traits.lanes;
	struct solve_job job = { test->problems, session->report, 1, FIRST_REPEATS };
	struct problem problem;
	double operations = 0;
	double settled_s = 0;
	double spent_s = 0;

	TEXT_COPY(test->found->rate_format, format_names[format]);
	problem_make_repeatable(&problem, format, fresh_seed());
	if (!CALL(session->driver, upload, test->problems, &problem, sizeof(problem)))
		return false;
	for (int launch = 1; spent_s < seconds; launch++) {
		double took_s = 0;

		if (!session_clear_report(session) || !session_start_timer(session) ||
		    !session_launch(session, solvers[format], &job) || !session_stop_timer(session))
			return false;
		if (launch % SAMPLE_EVERY == 0)
			keep_sample(test);
		if (!session_read_timer(session, &took_s) || !check_answers(test, format))
			return false;
		spent_s += took_s;
		if (spent_s > seconds / 2) {
			settled_s += took_s;
			operations += problem_operations(format) * (double)warps * job.repeats;
		}
		job.repeats = next_repeats(job.repeats, took_s);
	}
	figure_set(&test->found->figures, FIGURE_COMPUTE_RATE, operations / settled_s / 1e12);
	return true;
}
