#include "enforce/remember.h"

#include <time.h>

#include "base/text.h"

/* Slurm's default MinJobAge, and time for a health run to come by. */
#define REFUSAL_ECHO_S 900

/* Another run may have drained the node since we looked; then our view proves nothing. */
static bool view_is_current(const struct state *state, const struct observation *seen)
{
	return seen->node->known && state->drain.serial == seen->earlier->drain.serial;
}

/* Only faults that we saw drained in this boot count as acknowledged. A drain also vanishes when
 * Slurm resumes a node after a reboot, and nobody has looked at the fault then. */
static void notice_resume(struct state *state, const struct observation *seen)
{
	if (!view_is_current(state, seen) || !slurm_node_in_service(seen->node))
		return;
	faults_acknowledge(&state->faults);
	state->drain.reason[0] = '\0';
	if (!faults_any_standing(&state->faults))
		state->drain.adopt_prolog_error = false;
}

/* When a refused job has ended before slurmd can cancel it, slurmd reports the failed prolog
 * again every 15 seconds until the controller forgets the job, five minutes later by default.
 * A node that returns to service meanwhile is drained anew, and that is our doing. */
static void adopt_echo_of_refusal(struct state *state, const struct observation *seen)
{
	const struct fact uptime = seen->survey->facts.host.uptime_s;
	const struct fact refused_at = state->drain.refused_at_s;

	if (slurm_node_has_prolog_error(seen->node) && fact_measured(uptime) &&
	    fact_measured(refused_at) && uptime.value - REFUSAL_ECHO_S < refused_at.value)
		state->drain.adopt_prolog_error = true;
}

static void reclaim_drain(struct state *state, const struct observation *seen)
{
	if (!policy_drain_is_unrecorded(state, seen->node))
		return;
	if (policy_named_device_passes(seen->node->reason, seen->findings))
		TEXT_COPY(state->drain.reason, seen->node->reason);
	else
		state->clean_runs = 0;
}

static bool may_learn(const struct state *state, const struct observation *seen)
{
	if (state->faults.count)
		return false;
	if (!seen->node->known)
		return seen->setup->config.mode == MODE_OBSERVE;
	return slurm_node_in_service(seen->node) && !seen->node->in_maintenance;
}

static void remember_health_run(struct state *state, const struct observation *seen)
{
	const int64_t needed = seen->setup->config.clean_runs;
	const bool in_service = view_is_current(state, seen) && slurm_node_in_service(seen->node);

	/* Counting no further than needed keeps a healthy node from rewriting its state. */
	if (findings_status(seen->findings) > STATUS_WARN || faults_any_standing(&state->faults))
		state->clean_runs = 0;
	else if (state->clean_runs < needed)
		state->clean_runs++;
	faults_count_health_run(&state->faults, seen->findings, needed, in_service);
	reclaim_drain(state, seen);
	if (may_learn(state, seen))
		inventory_learn(&state->inventory, &seen->survey->facts);
}

void remember_survey(struct state *state, void *observation)
{
	const struct observation *seen = observation;
	const struct facts *facts = &seen->survey->facts;

	state_enter_boot(state, facts->host.boot_id);
	state_update_stuck(state, &seen->earlier->stuck);
	inventory_follow_moves(&state->inventory, facts);
	if (seen->node->known)
		state->slurm_gpus = seen->node->gpus;
	notice_resume(state, seen);
	adopt_echo_of_refusal(state, seen);

	survey_judge(seen->survey, seen->setup, state, seen->findings);
	faults_record(&state->faults, seen->findings, time(NULL), facts->host.uptime_s.value);
	faults_close_mended(&state->faults, facts);
	survey_remember_counters(seen->survey, seen->setup, state);
	state->log_cursor = fact_max(state->log_cursor, facts->host.log_next);

	if (seen->health_run)
		remember_health_run(state, seen);
	else if (faults_any_standing(&state->faults))
		state->clean_runs = 0;
}

void remember_settlement(struct state *state, void *settlement)
{
	const struct settlement *settled = settlement;

	state->drain.serial++;
	if (settled->reason || settled->lifted) {
		TEXT_COPY(state->drain.reason, settled->reason ? settled->reason : "");
		state->drain.adopt_prolog_error = false;
	}
	state->drain.adopt_prolog_error |= settled->prolog_error_expected;
	state->drain.refused_at_s = fact_or(settled->refused_at_s, state->drain.refused_at_s);
	LIST_EACH (fault, &state->faults) {
		if (settled->reason && faults_find(settled->faults, &fault->finding))
			fault->announced = true;
		/* Our own undrain is no admin's acknowledgement. */
		if (settled->lifted)
			fault->announced = false;
	}
}

void remember_add_standing(const struct state *state, struct findings *findings)
{
	LIST_EACH (fault, &state->faults) {
		const struct finding *now = findings_worst_like(findings, &fault->finding);

		if (!fault->dormant && (!now || now->status != STATUS_FAIL))
			*LIST_APPEND(findings) = fault->finding;
	}
}
