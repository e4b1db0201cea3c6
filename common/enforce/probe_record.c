#include "enforce/probe_record.h"

#include <string.h>
#include <time.h>

#include "base/hash.h"
#include "base/text.h"
#include "check/control.h"
#include "check/load.h"
#include "check/scripts.h"

static bool has_passed(const struct probe_result *probe)
{
	return probe->complete && findings_status(probe->findings) <= STATUS_WARN;
}

static bool is_disproved(const struct fault *fault, const struct probe_result *probe)
{
	const struct finding *verdict = findings_worst_like(probe->findings, &fault->finding);
	/* Each of the site's probes stands for itself, and passes with a warning too. */
	const enum status pass =
		strcmp(probe->check, SITE_PROBE_CHECK) == 0 ? STATUS_WARN : STATUS_OK;

	return strcmp(fault->finding.check, probe->check) == 0 &&
	       (has_passed(probe) || (probe->complete && verdict && verdict->status <= pass));
}

static void remember_site_passes(struct site_passes *passes, const struct site_passes *fresh,
				 const struct config *config)
{
	LIST_EACH (pass, fresh) {
		LIST_REMOVE_IF(old, passes,
			       strcmp(old->name, pass->name) == 0 ||
				       !script_find(&config->script_probes, old->name));
		*LIST_APPEND(passes) = *pass;
	}
}

void probe_record_result(struct state *state, const struct observation *seen,
			 const struct probe_result *probe)
{
	const struct config *config = &seen->setup->config;
	struct outcome *outcome = seen->outcome;
	const bool counts = probe->blames && check_can_fail(config, probe->check) &&
			    !check_is_idle(config, outcome->survey.paused.globs, probe->check);
	const struct sighting at_once = { .now = time(NULL), .runs_to_open = 1 };

	LIST_EACH (fault, &state->faults)
		if (is_disproved(fault, probe))
			event_name_finding(events_add(&outcome->events, "probe",
						      "passes again, after: %s",
						      reason_describe(&fault->finding).text),
					   &fault->finding);
	LIST_REMOVE_IF(fault, &state->faults, is_disproved(fault, probe));
	LIST_EACH (found, probe->findings) {
		struct finding finding = *found;

		finding.excused |= policy_work_is_planned(state, seen->node);
		check_apply_severity(config, &finding);
		if (finding.status == STATUS_FAIL && counts)
			faults_open(&state->faults, &finding, &at_once);
	}
	remember_site_passes(&state->site_passes, &probe->site_passes, config);
	if (probe->tested)
		load_remember(probe->tested, probe->findings, probe->burn, state);
	if (has_passed(probe) && probe->sweep.busbw_mb_s)
		good_sweeps_add(&state->good_sweeps, &probe->sweep);
	/* Whatever the verdict: a test that cannot judge must not keep a good node out. */
	if (strcmp(probe->check, GPU_TEST_CHECK) == 0)
		state->schedule.gpu_test_owed = false;
	if (strcmp(probe->check, SWEEP_CHECK) != 0)
		return;
	state->schedule.sweep_owed = false;
	state->last_sweep = probe->all_reduce;
	state->last_sweep.at = time(NULL);
	state->last_sweep.status = fact_of(findings_status(probe->findings));
}

static bool concerns_gpus(const struct finding *finding)
{
	return !text_has_word(AUTOMATIC_CHECKS, " ", finding->check) &&
	       (finding->device.kind == DEVICE_GPU || finding->device.kind == DEVICE_NVSWITCH ||
		text_after(finding->check, "gpu."));
}

static bool has_gpu_fault(const struct state *state, const struct slurm_node *node)
{
	LIST_EACH (fault, &state->faults)
		if (!fault->dormant && concerns_gpus(&fault->finding))
			return true;
	return policy_drain_is_unrecorded(state, node) &&
	       text_after(reason_parse(node->reason).device.name, "gpu") &&
	       !reason_read_marks(node->reason).awaited.text[0];
}

/* The same in any order, and 0 unless each GPU shows its UUID. */
static int64_t digest_parts(const struct facts *facts)
{
	int64_t digest = 0;

	LIST_EACH (gpu, &facts->gpus) {
		if (gpu->set_aside)
			continue;
		if (!gpu->uuid[0])
			return 0;
		digest += hash_text(HASH_START, gpu->uuid);
	}
	return digest;
}

/* The inventory cannot tell, as it learns nothing while the node is drained. */
static bool notice_new_gpu(struct state *state, const struct facts *facts)
{
	const int64_t before = state->schedule.gpu_parts;
	const int64_t now = digest_parts(facts);

	gpu_tests_drop_gone(&state->gpu_tests, facts);
	if (now)
		state->schedule.gpu_parts = now;
	return before && now && before != now;
}

void probe_record_debt(struct state *state, const struct observation *seen)
{
	const bool is_new = seen->health_run && notice_new_gpu(state, &seen->outcome->survey.facts);

	if (!is_new &&
	    !(config_tests_before_resume(&seen->setup->config) && has_gpu_fault(state, seen->node)))
		return;
	state->schedule.gpu_test_owed = state->schedule.sweep_owed = true;
	state->schedule.not_before = 0;
	state->schedule.has_turn = false;
}

bool probe_record_satisfies(const struct observation *seen, const char *reason)
{
	const struct awaited awaited = reason_read_marks(reason).awaited;
	const struct config *config = &seen->setup->config;

	if (strcmp(awaited.text, reason_awaiting(SITE_PROBE_CHECK).text) == 0 &&
	    (!config->script_probes.count || !check_can_fail(config, SITE_PROBE_CHECK)))
		return true;
	for (const struct probe_result *probe = seen->probe; probe; probe = probe->next)
		if (has_passed(probe) &&
		    strcmp(reason_awaiting(probe->check).text, awaited.text) == 0)
			return true;
	return !awaited.text[0];
}
