/* The course of a probe: look, hold, load, record, release, report. */
#include "probe/run.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "check/control.h"
#include "check/floor.h"
#include "enforce/probe_plan.h"
#include "probe/progress.h"
#include "probe/site.h"
#include "probe/supervise.h"
#include "state/probe_lock.h"
#include "state/store.h"

void probe_run_open(struct probe_run *run)
{
	run->reservation = (struct reservation){ .setup = run->setup, .lock_fd = -1 };
	run->result = (struct probe_result){ run->probe->check, &run->findings, .blames = true };
	run->figures = must_allocate(json_pack("{ss}", "name", run->probe->name));
	run->text = must_allocate(open_memstream(&run->printed, &run->printed_size));
}

void probe_run_close(struct probe_run *run)
{
	fclose(run->text);
	free(run->printed);
	json_decref(run->figures);
	outcome_free(&run->look);
	LIST_FREE(&run->gpus);
	LIST_FREE(&run->findings);
	LIST_FREE(&run->result.site_passes);
}

static void look(struct probe_run *run)
{
	struct facts *facts = &run->look.survey.facts;

	outcome_free(&run->look);
	enforce_inspect(run->setup, (struct survey_request){ .devices_only = true }, &run->look);
	store_add_stuck(run->setup->config.state_dir, &run->look.state.stuck);
	run->gpus.count = 0;
	run->result.complete = true;
	/* A site's script picks its own devices. */
	if (run->probe == &site_probe)
		return;
	LIST_EACH (gpu, &facts->gpus) {
		const char *why = gpu_why_unfit(gpu);

		if (!why)
			*LIST_APPEND(&run->gpus) = gpu;
		if (why && !gpu->set_aside)
			facts_note(facts, "%s is left out, as it %s", gpu_device(gpu).name, why);
		/* RDMA needs no GPU. */
		run->result.complete &= !why || gpu->set_aside || run->probe == &rdma_probe;
	}
}

static int require_free_gpus(const struct probe_run *run, struct error *err)
{
	/* probe cuda leaves out the GPU of a stuck test, and probe rdma loads none. */
	const bool loads_all = run->probe != &cuda_probe && run->probe != &rdma_probe;

	LIST_EACH (stuck, &run->look.state.stuck)
		if (strcmp(stuck->name, STUCK_PROBE_LOAD) == 0 ||
		    (loads_all && text_after(stuck->name, STUCK_CUDA_TEST)))
			return error_set(err, "an earlier load (pid %lld) is still stuck",
					 (long long)stuck->pid);
	return probe_plan_require_free_gpus(&run->look.survey.facts, err);
}

int probe_run_get_ready(struct probe_run *run, struct error *err)
{
	look(run);
	return require_free_gpus(run, err) < 0 ? -1 : run->probe->prepare(run, err);
}

/* Returns whether the probe may load the node. */
static bool reserve(struct probe_run *run)
{
	struct error err;

	look(run);
	if (run->probe->prepare(run, &err) < 0) {
		probe_find(run, STATUS_UNKNOWN, NULL, "cannot run: %s", err.text);
		return false;
	}
	/* A job may have come and gone since the first look. */
	if (reservation_enter(&run->reservation, run->setup, run->probe->name, RESERVE_TYPED,
			      &err) == 0 &&
	    probe_run_get_ready(run, &err) == 0)
		return true;
	probe_find(run, STATUS_UNKNOWN, NULL, "refused on %s: %s", run->setup->config.node,
		   err.text);
	return false;
}

/* A prolog waits for this lock alone, and so not for what comes before and after the loads. */
static void load_under_lock(struct probe_run *run)
{
	const bool locks = run->reservation.lock_fd >= 0;
	const int lock_fd = locks ? probe_lock_loads(run->setup->config.state_dir, &run->stop) : -1;

	if (locks && lock_fd < 0)
		return;
	run->setup->catalog.granted[TIER_PROBE] = true;
	if (!told_to_stop())
		run->probe->load_node(run);
	progress_end();
	run->setup->catalog.granted[TIER_PROBE] = false;
	if (locks)
		close(lock_fd);
}

bool probe_run_load(struct probe_run *run)
{
	if (probe_may_go_on(run))
		load_under_lock(run);
	if (!probe_may_go_on(run) && run->stop.text[0]) {
		run->findings.count = 0;
		probe_find(run, STATUS_UNKNOWN, NULL, "not completed: %s", run->stop.text);
		return false;
	}
	if (!run->result.complete && findings_status(&run->findings) == STATUS_OK)
		probe_find(run, STATUS_WARN, NULL,
			   "passes, but not with every device at the full size, so it clears no "
			   "fault");
	if (config_check_mode(&run->setup->config, run->probe->check) == CHECK_WARN)
		LIST_EACH (finding, &run->findings)
			finding_only_warn(finding, ", set to warn only");
	LIST_EACH (finding, &run->findings)
		check_apply_severity(&run->setup->config, finding);
	return true;
}

/* The health run also sees what the load has brought out, such as an Xid. */
static void record(struct probe_run *run, struct outcome *after)
{
	struct config *config = &run->setup->config;
	struct error err;

	if (run->reservation.basis == BASIS_NO_SLURM)
		config->mode = MODE_OBSERVE;
	if (enforce_run(run->setup, &(struct run){ .probe = &run->result }, after, &err) < 0)
		log_error("%s", err.text);
	if (run->reservation.basis == BASIS_NO_SLURM)
		TEXT_FORMAT(after->detail, "there is no Slurm here; the node remembers any fault");
}

static void release(struct probe_run *run, struct outcome *after)
{
	struct error err;
	const int released = reservation_leave(&run->reservation, &err);

	if (released > 0 && !after->reason.text[0])
		TEXT_FORMAT(after->detail, "released the hold on %s", run->setup->config.node);
	if (released >= 0)
		return;
	error_prefix(&err, "the hold stays until the next health run");
	outcome_add_trouble(after, "nhc.slurm", STATUS_UNKNOWN, err.text);
	log_error("%s", err.text);
}

/* Failures of the passive checks that were not there before the load, and internal errors. */
static void adopt_findings(struct probe_run *run, const struct outcome *after)
{
	LIST_EACH (finding, &after->findings) {
		const struct finding *before = findings_worst_like(&run->look.findings, finding);

		if (finding->status == STATUS_FAIL && !text_after(finding->check, PROBE_PREFIX) &&
		    finding->event && (!before || before->status != STATUS_FAIL))
			*LIST_APPEND(&run->findings) = *finding;
	}
	LIST_EACH (trouble, &after->troubles)
		*LIST_APPEND(&run->findings) = *trouble;
}

static int work(void *context)
{
	struct probe_run *run = context;
	struct outcome after = { .action = "none" };

	probe_run_open(run);
	if (reserve(run) && probe_run_load(run) && run->reservation.lock_fd >= 0)
		record(run, &after);
	release(run, &after);
	adopt_findings(run, &after);
	fflush(run->text);
	run->report(run, &after, run->printed);

	const int status = report_exit_status(findings_status(&run->findings));

	outcome_free(&after);
	probe_run_close(run);
	return status;
}

static void clean_up(void *run)
{
	reservation_clean_up(((const struct probe_run *)run)->setup);
}

int probe_execute(struct probe_run *run)
{
	run->setup->catalog.granted[TIER_CONTROL] = run->setup->config.mode == MODE_ENFORCE;
	return supervise(work, clean_up, run);
}
