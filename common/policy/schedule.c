#include "policy/schedule.h"

#include <string.h>

#include "check/floor.h"
#include "policy/policy.h"

static bool may_be_loaded(const struct state *state, const struct slurm_node *node,
			  const struct config *config, const struct facts *facts)
{
	return config->mode == MODE_ENFORCE &&
	       config_check_mode(config, SWEEP_CHECK) != CHECK_OFF && node->without_jobs &&
	       !node->down && !node->in_transition && !node->reboot_pending && !node->reserved &&
	       !node->planned && !node->probing && !policy_work_is_planned(state, node) &&
	       !state->drain.hold && !pauses_in_force(&state->pauses).globs[0] &&
	       !checks_in_boot_grace(config, &facts->host);
}

/* Whether nothing but a failed sweep keeps it drained. */
static bool awaits_only_a_sweep(const struct state *state, const struct slurm_node *node)
{
	LIST_EACH (fault, &state->faults)
		if (strcmp(fault->finding.check, SWEEP_CHECK) != 0)
			return false;
	return strcmp(reason_read_marks(node->reason).awaited.text,
		      reason_awaiting(SWEEP_CHECK).text) == 0 &&
	       (state->faults.count || policy_drain_is_unrecorded(state, node));
}

bool policy_sweep_is_due(const struct state *state, const struct slurm_node *node,
			 const struct config *config, const struct facts *facts, int64_t now)
{
	const int64_t interval = config->probe.interval_s;
	/* A sweep in the future is a clock that was set back. */
	const bool interval_is_over =
		interval &&
		(now - state->swept_at >= interval || state->swept_at > now + interval) &&
		sweep_kind(facts, 0).gpus > 1;

	if (!may_be_loaded(state, node, config, facts))
		return false;
	if (!node->drained)
		return interval_is_over && !state->faults.count;
	if (awaits_only_a_sweep(state, node))
		return interval_is_over || state->sweep_owed;
	return state->sweep_owed && !state->faults.count && state->clean_runs >= config->clean_runs;
}
