/* Whether the health program's load tests are on and can run, and what they last gave. */
#include <string.h>

#include "base/duration.h"
#include "check/floor.h"
#include "doctor/exam.h"
#include "enforce/enforce.h"
#include "enforce/probe_plan.h"
#include "load/builtin/driver.h"
#include "probe/prolog.h"
#include "report/last_tests.h"

#define CHECK "doctor.sweep"

/* Only a site that has asked for a test is warned of what it lacks. */
static bool is_asked_for(const struct config *config, const char *check)
{
	return (fact_true(config->probe.interval_s) || fact_true(config->probe.before_resume)) &&
	       config_check_mode(config, check) != CHECK_OFF;
}

/* Returns whether any test is on. To switch them off is a choice, and so no warning. */
static bool advise_on_ground(const struct exam *exam)
{
	const struct config *config = &exam->setup->config;
	const int64_t interval = config_test_interval_s(config);
	struct error err;

	if (!interval) {
		advise(exam->advice, CHECK, STATUS_OK,
		       "no idle node is tested, as probe.interval is off, so a slow GPU passes");
		return config_tests_before_resume(config);
	}
	if (config->mode == MODE_OBSERVE)
		advise(exam->advice, CHECK, STATUS_OK, "in observe mode no GPU is loaded");
	else if (!json_object_size(exam->settings))
		return true;
	else if (prolog_require_eviction(exam->setup, exam->settings, &err) == 0)
		advise(exam->advice, CHECK, STATUS_OK,
		       "an idle node is tested every %s, and not drained: a job's prolog ends the "
		       "load",
		       duration_format(interval).text);
	else if (fact_measured(config->probe.interval_s))
		advise(exam->advice, CHECK, STATUS_OK,
		       "an idle node is tested every %s, and drained meanwhile, as %s",
		       duration_format(interval).text, err.text);
	else
		advise(exam->advice, CHECK, STATUS_OK,
		       "no idle node is tested, as %s; to have it drained for that, set "
		       "probe.interval",
		       err.text);
	return true;
}

/* A library's release, and the size that the GPUs have room for, are known only once the engine
 * has run; so its last sweep stands in. */
static struct good_sweep kind_of(const struct exam *exam, struct outcome *look, const char *engine)
{
	struct facts *facts = &look->survey.facts;
	const struct source source = survey_source(&look->survey, exam->setup, &look->state);
	const struct sweep_record *last = &look->state.last_sweep;
	struct good_sweep kind = sweep_kind(facts, exam->setup->config.probe.sweep_bytes);
	const char *library = "";

	LIST_EACH (gpu, &facts->gpus)
		if (!gpu_why_unfit(gpu))
			driver_name_software(&source, gpu);
	LIST_EACH (sweep, &look->state.good_sweeps)
		if (strcmp(sweep->engine, engine) == 0)
			library = sweep->library;
	sweep_kind_set_engine(&kind, engine, false, facts, library);
	if (last->busbw_mb_s && strcmp(last->engine, engine) == 0 &&
	    strcmp(engine, NCCL_TESTS_ENGINE) != 0)
		kind.bytes = last->bytes;
	return kind;
}

static void advise_on_floor(const struct exam *exam, struct outcome *look, const char *engine)
{
	const struct good_sweep kind = kind_of(exam, look, engine);
	const struct evidence evidence =
		setup_evidence(exam->setup, &look->survey.facts, &look->state);
	const struct sweep_floor floor = sweep_floor(&evidence, &kind);

	if (floor.source) {
		advise(exam->advice, CHECK, STATUS_OK,
		       "the sweep's engine is %s, with a floor of %.0f GB/s (%s)", engine,
		       floor.busbw, floor.source);
		return;
	}

	const bool asked_for = is_asked_for(evidence.config, SWEEP_CHECK);
	struct advice *advice =
		advise(exam->advice, CHECK, asked_for ? STATUS_WARN : STATUS_OK,
		       "the sweep's engine is %s, which has no floor for %lld x %s until it has "
		       "passed here",
		       engine, (long long)kind.gpus, kind.model);

	if (asked_for)
		advise_fix(advice, "run 'gpu-nhc probe sweep' while the node is sound");
}

static void advise_on_obstacle(const struct exam *exam, const char *test, const char *check,
			       const char *why, const char *fix)
{
	const bool asked_for = is_asked_for(&exam->setup->config, check);
	struct advice *advice = advise(exam->advice, CHECK, asked_for ? STATUS_WARN : STATUS_OK,
				       "%s cannot run: %s", test, why);

	if (asked_for)
		advise_fix(advice, "%s; or in gpu-nhc.conf: check.%s = off", fix, check);
}

static void advise_on_engines(const struct exam *exam, struct outcome *look,
			      const struct probe_plan *plan)
{
	struct error err;

	if (!plan->gpu_test)
		advise_on_obstacle(exam, "the GPU test", GPU_TEST_CHECK, plan->no_gpu_test.text,
				   "install the driver's library");
	if (plan->sweep)
		advise_on_floor(exam, look, plan->sweep->name);
	else if (plan->gpus > 1)
		advise_on_obstacle(
			exam, "the sweep", SWEEP_CHECK, plan->no_sweep.text,
			"install the driver's library, or name nccl-tests in probe.path");
	if (probe_plan_require_free_gpus(&look->survey.facts, &err) < 0)
		advise(exam->advice, CHECK, STATUS_OK, "no test starts while %s", err.text);
}

static void advise_on_results(const struct exam *exam, const struct state *state)
{
	const struct note gpu_test = report_last_gpu_test(state);
	const struct note sweep = report_last_sweep(state);

	advise(exam->advice, CHECK, STATUS_OK, "last GPU test: %s",
	       gpu_test.text[0] ? gpu_test.text : "none");
	if (sweep.text[0])
		advise(exam->advice, CHECK, STATUS_OK, "last sweep: %s", sweep.text);
	if (state->schedule.trouble[0])
		advise(exam->advice, CHECK, STATUS_OK, "the last try gave no verdict: %s",
		       state->schedule.trouble);
}

void examine_sweep(const struct exam *exam)
{
	struct probe_plan plan;
	struct outcome look;

	enforce_inspect(
		exam->setup,
		(struct survey_request){
			.devices_only = true,
			.deadline = deadline_in(exam->setup->config.hook_deadline_s * 1000) },
		&look);
	probe_plan_make(&plan, exam->setup, &look.survey.facts);
	if (plan.gpus && advise_on_ground(exam))
		advise_on_engines(exam, &look, &plan);
	if (plan.gpus)
		advise_on_results(exam, &look.state);
	outcome_free(&look);
}
