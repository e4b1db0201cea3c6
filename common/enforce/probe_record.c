#include "enforce/probe_record.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "check/load.h"

static bool has_passed(const struct probe_result *probe)
{
	return probe->complete && findings_status(probe->findings) <= STATUS_WARN;
}

static bool is_disproved(const struct fault *fault, const struct probe_result *probe)
{
	const struct finding *verdict = findings_worst_like(probe->findings, &fault->finding);

	return strcmp(fault->finding.check, probe->check) == 0 &&
	       (has_passed(probe) || (probe->complete && verdict && verdict->status == STATUS_OK));
}

void probe_record_result(struct state *state, const struct observation *seen)
{
	const struct probe_result *probe = seen->probe;
	const struct config *config = &seen->setup->config;
	struct outcome *outcome = seen->outcome;
	const bool counts = probe->blames && config_check_mode(config, probe->check) == CHECK_ON &&
			    !check_is_idle(config, outcome->survey.paused.globs, probe->check);
	const struct sighting at_once = { .now = time(NULL), .runs_to_open = 1 };

	LIST_EACH (fault, &state->faults)
		if (is_disproved(fault, probe))
			events_add(&outcome->events, "probe", "passes again, after: %s",
				   reason_describe(&fault->finding).text);
	LIST_REMOVE_IF(fault, &state->faults, is_disproved(fault, probe));
	LIST_EACH (found, probe->findings) {
		struct finding finding = *found;

		finding.excused |= policy_work_is_planned(state, seen->node);
		if (finding.status == STATUS_FAIL && counts)
			faults_open(&state->faults, &finding, &at_once);
	}
	if (probe->tested)
		load_remember(probe->tested, probe->findings, probe->burn, state);
	if (has_passed(probe) && probe->sweep.busbw_mb_s)
		good_sweeps_add(&state->good_sweeps, &probe->sweep);
	if (strcmp(probe->check, SWEEP_CHECK) != 0)
		return;
	state->sweep_owed = false;
	state->swept_at = time(NULL);
}

static bool concerns_gpus(const struct finding *finding)
{
	return strcmp(finding->check, SWEEP_CHECK) != 0 &&
	       (finding->device.kind == DEVICE_GPU || finding->device.kind == DEVICE_NVSWITCH ||
		text_after(finding->check, "gpu."));
}

void probe_record_debt(struct state *state, const struct observation *seen)
{
	const struct config *config = &seen->setup->config;

	LIST_EACH (fault, &state->faults)
		state->sweep_owed |= !fault->dormant && concerns_gpus(&fault->finding);
	state->sweep_owed |= policy_drain_is_unrecorded(state, seen->node) &&
			     text_after(reason_parse(seen->node->reason).device.name, "gpu") &&
			     !reason_read_marks(seen->node->reason).awaited.text[0];
	state->sweep_owed &=
		config->probe.before_resume && config_check_mode(config, SWEEP_CHECK) != CHECK_OFF;
}

bool probe_record_satisfies(const struct observation *seen, const char *reason)
{
	const struct awaited awaited = reason_read_marks(reason).awaited;

	return !awaited.text[0] ||
	       (seen->probe && has_passed(seen->probe) &&
		strcmp(reason_awaiting(seen->probe->check).text, awaited.text) == 0);
}
