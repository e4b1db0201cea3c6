/* Whether the health program's sweep is on, can run, and has a floor. */
#include "base/trust.h"
#include "catalog/command.h"
#include "check/floor.h"
#include "doctor/exam.h"
#include "enforce/enforce.h"

#define CHECK "doctor.sweep"

static bool is_installed(const struct setup *setup, struct error *err)
{
	struct command command = { .argv = (const char *const[]){ "all_reduce_perf", NULL },
				   .search_path = setup->probe_path };

	return command_find(&command, &setup->catalog, err) == 0 &&
	       trust_path(command.program, err) == 0;
}

static void advise_on(const struct exam *exam, const struct outcome *look)
{
	const struct config *config = &exam->setup->config;
	const struct evidence evidence =
		setup_evidence(exam->setup, &look->survey.facts, &look->state);
	const struct good_sweep kind = sweep_kind(&look->survey.facts, config->probe.sweep_bytes);
	const struct sweep_floor floor = sweep_floor(&evidence, &kind);
	const bool on = (config->probe.interval_s || config->probe.before_resume) &&
			config_check_mode(config, SWEEP_CHECK) != CHECK_OFF;
	struct error err;

	if (kind.gpus < 2)
		return;
	/* It is off by default, so that is no warning. */
	if (!on)
		advise(exam->advice, CHECK, STATUS_OK,
		       "the sweep is off, so a node with half its bandwidth passes; probe.interval "
		       "turns it on");
	else if (!is_installed(exam->setup, &err))
		advise_fix(
			advise(exam->advice, CHECK, STATUS_WARN, "the sweep cannot run: %s",
			       err.text),
			"build nccl-tests or rccl-tests; in gpu-nhc.conf: probe.path = ITS_FOLDER");
	else if (floor.source)
		advise(exam->advice, CHECK, STATUS_OK,
		       "the sweep is on, with a floor of %.0f GB/s (%s)", floor.busbw,
		       floor.source);
	if (on && !floor.source)
		advise_fix(advise(exam->advice, CHECK, STATUS_WARN,
				  "the sweep has no floor for %lld x %s, so only errors fail it",
				  (long long)kind.gpus, kind.model),
			   "run 'gpu-nhc probe sweep' while the node is sound, or in gpu-nhc.conf: "
			   "probe.sweep_floor = GB_PER_S");
}

void examine_sweep(const struct exam *exam)
{
	struct outcome look;

	enforce_inspect(
		exam->setup,
		(struct survey_request){
			.devices_only = true,
			.deadline = deadline_in(exam->setup->config.hook_deadline_s * 1000) },
		&look);
	advise_on(exam, &look);
	outcome_free(&look);
}
