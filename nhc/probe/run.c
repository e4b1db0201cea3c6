/* The course of a probe: look, hold, load, record, release, report. */
#include <string.h>
#include <time.h>

#include "base/log.h"
#include "base/text.h"
#include "check/floor.h"
#include "progress.h"
#include "report/report_text.h"
#include "state/store.h"
#include "supervise.h"
#include "trial.h"

static void look(struct trial *trial)
{
	struct facts *facts = &trial->look.survey.facts;

	outcome_free(&trial->look);
	enforce_inspect(trial->setup, (struct survey_request){ .devices_only = true },
			&trial->look);
	store_add_stuck(trial->setup->config.state_dir, &trial->look.state.stuck);
	trial->gpus.count = 0;
	trial->result.complete = true;
	LIST_EACH (gpu, &facts->gpus) {
		const char *why = gpu_why_unfit(gpu);

		if (!why)
			*LIST_APPEND(&trial->gpus) = gpu;
		if (why && !gpu->set_aside)
			facts_note(facts, "%s is left out, as it %s", gpu_device(gpu).name, why);
		/* RDMA needs no GPU. */
		trial->result.complete &= !why || gpu->set_aside || trial->probe == &rdma_probe;
	}
}

static int require_free_gpus(const struct trial *trial, struct error *err)
{
	/* probe cuda leaves out the GPU of a stuck test, and probe rdma loads none. */
	const bool loads_all = trial->probe != &cuda_probe && trial->probe != &rdma_probe;

	LIST_EACH (stuck, &trial->look.state.stuck)
		if (strcmp(stuck->name, STUCK_PROBE_LOAD) == 0 ||
		    (loads_all && text_after(stuck->name, STUCK_CUDA_TEST)))
			return error_set(err, "an earlier load (pid %lld) is still stuck",
					 (long long)stuck->pid);
	LIST_EACH (gpu, &trial->look.survey.facts.gpus) {
		const struct gpu_health *health = &gpu->health;

		if (!gpu->set_aside && health->processes.count)
			return error_set(err, "process %s is on %s",
					 health->processes.items[0].name, gpu_device(gpu).name);
		if (!gpu_why_unfit(gpu) && fact_is(health->processes_listed, false))
			return error_set(err, "the processes on %s cannot be listed",
					 gpu_device(gpu).name);
	}
	return 0;
}

static void stamp_sweep(struct state *state, void *forgives)
{
	state->swept_at = time(NULL);
	state->sweep_owed &= !*(const bool *)forgives;
}

/* Stamped before the load too, so that a sweep which crashes the node is not repeated at once. One
 * that cannot run `forgives` any debt: neither a missing tool nor a daemon on a GPU keeps a node
 * out of service. */
static void note_scheduled_try(const struct trial *trial, bool forgives)
{
	struct state state;
	struct error err;

	if (trial->invocation)
		return;
	if (store_update(trial->setup->config.state_dir, &state, stamp_sweep, &forgives, &err) < 0)
		log_error("cannot keep the node's state: %s", err.text);
	state_free(&state);
}

/* Returns whether the probe may load the node. */
static bool get_ready(struct trial *trial)
{
	struct error err;

	look(trial);
	if (trial->probe->prepare(trial, &err) < 0) {
		trial_find(trial, STATUS_UNKNOWN, NULL, "cannot run: %s", err.text);
		note_scheduled_try(trial, true);
		return false;
	}

	int rc = guard_enter(&trial->guard, trial->setup, trial->probe->name, !trial->invocation,
			     &err);

	/* A job may have come and gone since the first look. */
	if (rc == 0) {
		look(trial);
		rc = require_free_gpus(trial, &err) < 0 ? -1 : trial->probe->prepare(trial, &err);
		note_scheduled_try(trial, rc < 0);
	}
	if (rc < 0)
		trial_find(trial, STATUS_UNKNOWN, NULL, "refused on %s: %s",
			   trial->setup->config.node, err.text);
	return rc == 0;
}

/* Returns whether the findings stand. */
static bool load(struct trial *trial)
{
	trial->setup->catalog.granted[TIER_PROBE] = true;
	if (trial_may_go_on(trial))
		trial->probe->run(trial);
	progress_end();
	trial->setup->catalog.granted[TIER_PROBE] = false;
	if (!trial_may_go_on(trial) && trial->stop.text[0]) {
		trial->findings.count = 0;
		trial_find(trial, STATUS_UNKNOWN, NULL, "not completed: %s", trial->stop.text);
		return false;
	}
	if (!trial->result.complete && findings_status(&trial->findings) == STATUS_OK)
		trial_find(trial, STATUS_WARN, NULL,
			   "passes, but not with every device at the full size, so it clears no "
			   "fault");
	if (config_check_mode(&trial->setup->config, trial->probe->check) == CHECK_WARN)
		LIST_EACH (finding, &trial->findings)
			finding_only_warn(finding, ", set to warn only");
	return true;
}

/* The health run also sees what the load has brought out, such as an Xid. */
static void record(struct trial *trial, struct outcome *after)
{
	struct config *config = &trial->setup->config;
	struct error err;

	if (trial->guard.ground == GROUND_NO_SLURM)
		config->mode = MODE_OBSERVE;
	if (enforce_run(trial->setup, &(struct run){ .probe = &trial->result }, after, &err) < 0)
		log_error("%s", err.text);
	if (trial->guard.ground == GROUND_NO_SLURM)
		TEXT_FORMAT(after->detail, "there is no Slurm here; the node remembers any fault");
}

static void release(struct trial *trial, struct outcome *after)
{
	struct error err;
	const int released = guard_leave(&trial->guard, &err);

	if (released > 0 && !after->reason.text[0])
		TEXT_FORMAT(after->detail, "released the hold on %s", trial->setup->config.node);
	if (released >= 0)
		return;
	error_prefix(&err, "the hold stays until the next health run");
	outcome_add_trouble(after, "nhc.slurm", STATUS_UNKNOWN, err.text);
	log_error("%s", err.text);
}

/* Failures of the free checks that were not there before the load, and our own trouble. */
static void adopt_findings(struct trial *trial, const struct outcome *after)
{
	LIST_EACH (finding, &after->findings) {
		const struct finding *before = findings_worst_like(&trial->look.findings, finding);

		if (finding->status == STATUS_FAIL && !text_after(finding->check, PROBE_PREFIX) &&
		    finding->event && (!before || before->status != STATUS_FAIL))
			*LIST_APPEND(&trial->findings) = *finding;
	}
	LIST_EACH (trouble, &after->troubles)
		*LIST_APPEND(&trial->findings) = *trouble;
}

static void print(const struct trial *trial, const struct outcome *after, const char *text)
{
	const struct config *config = &trial->setup->config;
	struct report report = outcome_report(after, config);

	report.facts = &trial->look.survey.facts;
	report.findings = &trial->findings;
	report.checks = (const char *const[]){ trial->probe->check, NULL };
	if (trial->invocation->json) {
		json_t *document = report_to_json(&report);

		json_object_set_new(trial->figures, "ground",
				    json_string(ground_names[trial->guard.ground]));
		json_object_set(document, "probe", trial->figures);
		output_json(document);
		return;
	}
	printf("%s: %s (probe %s)\n", config->node,
	       colour_status(findings_status(&trial->findings), 0, stdout).text,
	       trial->probe->name);
	report_print_findings(&report, stdout);
	if (text[0])
		printf("\n%s\n", text);
	report_print_notes(&report, stdout);
	if (after->detail[0])
		printf("%-8s %s\n", "slurm:", after->detail);
}

static void log_findings(const struct trial *trial)
{
	LIST_EACH (finding, &trial->findings)
		log_notice("sweep: %s: %s", status_names[finding->status],
			   reason_describe(finding).text);
}

static int work(void *context)
{
	struct trial *trial = context;
	struct outcome after = { .action = "none" };
	char *text = NULL;
	size_t size = 0;

	trial->guard = (struct guard){ .setup = trial->setup, .lock_fd = -1 };
	trial->result =
		(struct probe_result){ trial->probe->check, &trial->findings, .blames = true };
	trial->figures = must_allocate(json_pack("{ss}", "name", trial->probe->name));
	trial->text = must_allocate(open_memstream(&text, &size));
	if (get_ready(trial) && load(trial) && trial->guard.lock_fd >= 0)
		record(trial, &after);
	release(trial, &after);
	adopt_findings(trial, &after);
	fclose(trial->text);
	if (trial->invocation)
		print(trial, &after, text);
	else
		log_findings(trial);

	const int status = output_exit_status(findings_status(&trial->findings));

	free(text);
	json_decref(trial->figures);
	outcome_free(&after);
	outcome_free(&trial->look);
	LIST_FREE(&trial->gpus);
	LIST_FREE(&trial->findings);
	return status;
}

static void clean_up(void *trial)
{
	guard_clean_up(((const struct trial *)trial)->setup);
}

int trial_run(struct trial *trial)
{
	trial->setup->catalog.granted[TIER_CONTROL] = trial->setup->config.mode == MODE_ENFORCE;
	return supervise(work, clean_up, trial);
}

void probe_sweep_in_background(struct setup *setup)
{
	if (detach())
		trial_run(&(struct trial){ .setup = setup, .probe = &sweep_probe });
}
