/* Whether the health program's load tests are on and can run, and what they last gave. */
#include <string.h>

#include "base/duration.h"
#include "check/floor.h"
#include "doctor/context.h"
#include "enforce/enforce.h"
#include "enforce/probe_plan.h"
#include "load/builtin/driver.h"
#include "probe/prolog.h"
#include "report/last_tests.h"

#define CHECK "doctor.sweep"
#define NOT_TESTED "idle nodes are not load-tested, because "

/* Only a site that has asked for a test is warned of what it lacks. */
static bool is_asked_for(const struct config *config, const char *check)
{
	return (fact_true(config->probe.interval_s) || fact_true(config->probe.before_resume)) &&
	       config_check_mode(config, check) != CHECK_OFF;
}

static struct advice *mark(enum advice_kind kind, struct advice *advice)
{
	advice->kind = kind;
	return advice;
}

/* Returns whether any test is on. To switch them off is a choice, and so no warning. */
static bool advise_on_schedule(const struct doctor_context *doctor)
{
	const struct config *config = &doctor->setup->config;
	const int64_t interval = config_test_interval_s(config);
	struct advice_list *list = doctor->advice;
	struct error err;

	if (!interval) {
		mark(ADVICE_SKIPPED,
		     advise(list, CHECK, STATUS_OK,
			    NOT_TESTED "probe.interval is off, so a slow GPU goes unnoticed"));
		return config_tests_before_resume(config);
	}
	if (config->mode == MODE_OBSERVE)
		mark(ADVICE_SKIPPED,
		     advise(list, CHECK, STATUS_OK, NOT_TESTED "the mode is observe"));
	else if (!json_object_size(doctor->settings))
		mark(ADVICE_SKIPPED, advise(list, CHECK, STATUS_OK,
					    "cannot tell whether idle nodes are load-tested "
					    "without Slurm's settings"));
	else if (prolog_require_eviction(doctor->setup, doctor->settings, &err) == 0)
		advise(list, CHECK, STATUS_OK,
		       "an idle node is load-tested every %s, without a drain: a job's prolog "
		       "stops the test",
		       duration_format(interval).text);
	else if (fact_measured(config->probe.interval_s))
		advise(list, CHECK, STATUS_OK,
		       "an idle node is load-tested every %s, and is drained for the test because "
		       "%s",
		       duration_format(interval).text, err.text);
	else
		advise_fix(mark(ADVICE_SKIPPED,
				advise(list, CHECK, STATUS_OK, NOT_TESTED "%s", err.text)),
			   "to drain each idle node for its test instead, in gpu-nhc.conf: "
			   "probe.interval = 1d");
	return true;
}

/* A library's release, and the size that the GPUs have room for, are known only once the engine
 * has run; so its last sweep stands in. */
static struct good_sweep kind_of(const struct doctor_context *doctor, struct outcome *look,
				 const char *engine)
{
	struct facts *facts = &look->survey.facts;
	const struct source source = survey_source(&look->survey, doctor->setup, &look->state);
	const struct sweep_record *last = &look->state.last_sweep;
	struct good_sweep kind = sweep_kind(facts, doctor->setup->config.probe.sweep_bytes);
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

static void advise_on_floor(const struct doctor_context *doctor, struct outcome *look,
			    const char *engine)
{
	const struct good_sweep kind = kind_of(doctor, look, engine);
	const struct evidence evidence =
		setup_evidence(doctor->setup, &look->survey.facts, &look->state);
	const struct sweep_floor floor = sweep_floor(&evidence, &kind);

	if (floor.source) {
		advise(doctor->advice, CHECK, STATUS_OK,
		       "the sweep (%s) fails below %.0f GB/s, a floor taken from the %s", engine,
		       floor.busbw, floor.source);
		return;
	}

	const bool asked_for = is_asked_for(evidence.config, SWEEP_CHECK);

	advise_fix(mark(asked_for ? ADVICE_VERDICT : ADVICE_SKIPPED,
			advise(doctor->advice, CHECK, asked_for ? STATUS_WARN : STATUS_OK,
			       "the sweep (%s) has no floor for %lld x %s yet, so a node that is "
			       "slow on every GPU passes it",
			       engine, (long long)kind.gpus, kind.model)),
		   "run 'gpu-nhc probe sweep' while the node is healthy, to record its normal "
		   "bandwidth");
}

static void advise_on_obstacle(const struct doctor_context *doctor, const char *test,
			       const char *check, const char *why, const char *fix)
{
	const bool asked_for = is_asked_for(&doctor->setup->config, check);
	struct advice *advice =
		mark(asked_for ? ADVICE_VERDICT : ADVICE_SKIPPED,
		     advise(doctor->advice, CHECK, asked_for ? STATUS_WARN : STATUS_OK,
			    "%s cannot run: %s", test, why));

	if (asked_for)
		advise_fix(advice, "%s; or in gpu-nhc.conf: check.%s = off", fix, check);
}

static void advise_on_engines(const struct doctor_context *doctor, struct outcome *look,
			      const struct probe_plan *plan)
{
	struct error err;

	if (!plan->gpu_test)
		advise_on_obstacle(doctor, "the GPU test", GPU_TEST_CHECK, plan->no_gpu_test.text,
				   "install the driver's library");
	if (plan->sweep)
		advise_on_floor(doctor, look, plan->sweep->name);
	else if (plan->gpus > 1)
		advise_on_obstacle(
			doctor, "the sweep", SWEEP_CHECK, plan->no_sweep.text,
			"install the driver's library, or name nccl-tests in probe.path");
	if (probe_plan_require_free_gpus(&look->survey.facts, &err) < 0)
		mark(ADVICE_NOTE, advise(doctor->advice, CHECK, STATUS_OK,
					 "no load test starts while %s", err.text));
}

static void advise_on_results(const struct doctor_context *doctor, const struct state *state)
{
	const struct note gpu_test = report_last_gpu_test(state);
	const struct note sweep = report_last_sweep(state);

	mark(ADVICE_NOTE, advise(doctor->advice, CHECK, STATUS_OK, "last GPU test: %s",
				 gpu_test.text[0] ? gpu_test.text : "none"));
	if (sweep.text[0])
		mark(ADVICE_NOTE,
		     advise(doctor->advice, CHECK, STATUS_OK, "last sweep: %s", sweep.text));
	if (state->schedule.trouble[0])
		mark(ADVICE_NOTE,
		     advise(doctor->advice, CHECK, STATUS_OK,
			    "the last load test gave no result: %s", state->schedule.trouble));
}

void doctor_check_sweep(const struct doctor_context *doctor)
{
	struct probe_plan plan;
	struct outcome look;

	enforce_inspect(
		doctor->setup,
		(struct survey_request){
			.devices_only = true,
			.deadline = deadline_in(doctor->setup->config.hook_deadline_s * 1000) },
		&look);
	probe_plan_make(&plan, doctor->setup, &look.survey.facts);
	if ((plan.gpus || plan.site) && advise_on_schedule(doctor) && plan.gpus)
		advise_on_engines(doctor, &look, &plan);
	if (plan.gpus)
		advise_on_results(doctor, &look.state);
	outcome_free(&look);
}
