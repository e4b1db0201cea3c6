#include "enforce/drain_record.h"

#include <string.h>
#include <time.h>

#include "base/text.h"

/* Slurm's default MinJobAge, and time for a health run to come by. */
#define REFUSAL_ECHO_S 900

bool drain_record_view_is_current(const struct state *state, const struct observation *seen)
{
	return seen->node->known && !seen->node->in_transition &&
	       state->drain.serial == seen->earlier->drain.serial;
}

static void forget_reboot(struct state *state)
{
	state->reboot = (struct reboot_record){ .done = false };
}

/* A reboot for what was no offence, such as a driver's upgrade, may be needed again. */
static void close_drain(struct state *state)
{
	if (!state->reboot.returned && (!state->drain.counted || !state->reboot.done))
		forget_reboot(state);
	state->reboot.returned = state->reboot.done;
	if (state->drain.reason[0])
		state->drain.census = (struct drain_census){ 0 };
	state->drain.reboot_census = (struct drain_census){ 0 };
	state->drain.reason[0] = '\0';
	state->drain.taken_over = false;
	state->drain.hold = HOLD_NONE;
	state->drain.seen = state->drain.counted = false;
}

/* Only faults that we saw drained in this boot count as acknowledged. A drain also vanishes when
 * Slurm resumes a node after a reboot, and nobody has looked at the fault then. */
static void notice_resume(struct state *state, const struct observation *seen)
{
	if (state->drain.reason[0]) {
		events_add(&seen->outcome->events, "resumed", "%s is back in service, %s",
			   seen->setup->config.node,
			   state->drain.seen ? "as an admin has resumed it" : "after a reboot");
		state->drain.serial++;
	}
	if (state->drain.seen && state->drain.hold)
		state_pardon(state);
	faults_acknowledge(&state->faults);
	close_drain(state);
	if (faults_any_standing(&state->faults))
		return;
	state->drain.adopt_prolog_error = false;
	state->drain.census.rounds = 0;
}

/* When a refused job has ended before slurmd can cancel it, slurmd reports the failed prolog
 * again every 15 seconds until the controller forgets the job, five minutes later by default.
 * A node that returns to service meanwhile is drained anew, and that is our doing. */
static void adopt_echo_of_refusal(struct state *state, const struct observation *seen)
{
	const struct fact uptime = seen->outcome->survey.facts.host.uptime_s;
	const struct fact refused_at = state->drain.refused_at_s;

	if (slurm_node_has_prolog_error(seen->node) && fact_measured(uptime) &&
	    fact_measured(refused_at) && uptime.value - REFUSAL_ECHO_S < refused_at.value)
		state->drain.adopt_prolog_error = true;
}

/* Take from Slurm's reason what the recorded one does not say: the state may have been lost, or the
 * node rebooted before we could write it. */
static void read_back_marks(struct state *state, const char *reason, bool reboot_done)
{
	const struct reason_marks shown = reason_read_marks(reason);
	const struct reason_marks recorded = reason_read_marks(state->drain.reason);
	const bool new_hold = shown.hold && !recorded.hold && !state->drain.hold;
	const bool new_reboot = shown.reboot_asked && !recorded.reboot_asked &&
				(!state->reboot.reason[0] || state->reboot.returned);

	if (new_hold)
		state->drain.hold = shown.hold;
	if (new_reboot) {
		state->reboot = (struct reboot_record){ .at = time(NULL), .done = reboot_done };
		TEXT_COPY(state->reboot.reason, reason);
	}
	if (!new_hold && !new_reboot)
		return;
	state->drain.counted = shown.offences > 0;
	while ((int64_t)state->offences.count < shown.offences)
		LIST_APPEND(&state->offences)->at = time(NULL);
}

static void compare_our_drain(struct state *state, const struct slurm_node *node)
{
	if (state->drain.cleared)
		TEXT_COPY(state->drain.reason, node->reason);
	read_back_marks(state, node->reason, !node->reboot_pending);
	state->drain.seen |= !node->down;
	state->drain.taken_over = false;
}

/* Slurm may write over an admin's reason too, and the drain is then still theirs. */
static bool is_newly_taken_over(const struct state *state, const struct slurm_node *node)
{
	return state->drain.reason[0] && !state->drain.taken_over &&
	       (node->drained || node->down) && !reason_is_ours(node->reason) &&
	       !policy_drain_is_ours(state, node);
}

void drain_record_compare(struct state *state, const struct observation *seen)
{
	const struct slurm_node *node = seen->node;

	adopt_echo_of_refusal(state, seen);
	state->drain.taken_over |= is_newly_taken_over(state, node);
	if (!drain_record_view_is_current(state, seen))
		return;
	if (slurm_node_in_service(node))
		notice_resume(state, seen);
	else if (node->drained && reason_is_ours(node->reason))
		compare_our_drain(state, node);
	/* Whatever the admin does now, the fault will not be the one that our reboot left. */
	else if (node->drained && !slurm_node_has_prolog_error(node) &&
		 !policy_reason_was_overwritten(state, node))
		forget_reboot(state);
	state->drain.cleared = false;
}

void drain_record_notice_relapse(struct state *state, const struct observation *seen)
{
	const struct reboot_record *reboot = &state->reboot;

	if (reboot->returned && reboot->at <= time(NULL) - seen->setup->config.offence_window_s)
		forget_reboot(state);
	if (!reboot->done || state->drain.hold || policy_work_is_planned(state, seen->node))
		return;
	/* A driver that is not yet loaded calls for less, and is no relapse. */
	LIST_EACH (fault, &state->faults)
		if (!fault->dormant && !fault->stale && fault->finding.action >= ACTION_RESET_GPU &&
		    reason_same_device(
			    reboot->reason,
			    reason_format(&fault->finding, 0, (struct reason_marks){ 0 }).text))
			state->drain.hold = HOLD_AFTER_REBOOT;
}

bool drain_record_needs_settling(const struct state *state, const struct settlement *settlement)
{
	const struct deeds *deeds = &settlement->deeds;

	LIST_EACH (fault, &state->faults)
		if ((settlement->ours && !fault->announced) ||
		    (deeds->withheld && !fault->dormant && fault->withheld != deeds->withheld))
			return true;
	if (settlement->ours && (strcmp(state->drain.reason, settlement->node->reason) != 0 ||
				 state->drain.adopt_prolog_error))
		return true;
	return deeds->lifted || deeds->asked_for_reboot || deeds->job_cancelled ||
	       fact_measured(deeds->census.at_s) || fact_measured(deeds->reboot_census.at_s) ||
	       settlement->prolog_error_expected || is_newly_taken_over(state, settlement->node);
}

/* A drain is one offence, however many faults join it. A fault that an admin's resume did not
 * repair is not a second one. */
static void count_offence(struct state *state, const struct settlement *settled)
{
	const struct config *config = settled->config;
	bool offends = false;

	LIST_EACH (fault, &state->faults) {
		offends |= !fault->dormant && !fault->counted;
		fault->counted |= !fault->dormant;
	}
	if (!offends || state->drain.counted || settled->node->in_maintenance ||
	    settled->deeds.shares_cause)
		return;
	LIST_REMOVE_IF(offence, &state->offences,
		       offence->at <= time(NULL) - config->offence_window_s);
	if (state->offences.count < MOST_OFFENCES)
		LIST_APPEND(&state->offences)->at = time(NULL);
	state->drain.counted = true;
	if (config->offence_limit && (int64_t)state->offences.count >= config->offence_limit &&
	    !state->drain.hold)
		state->drain.hold = HOLD_REPEAT_OFFENDER;
}

static void record_drain(struct state *state, const struct settlement *settled)
{
	read_back_marks(state, settled->node->reason,
			!settled->deeds.asked_for_reboot && !settled->node->reboot_pending);
	if (!reason_read_marks(state->drain.reason).degraded ||
	    !reason_read_marks(settled->node->reason).degraded)
		state->drain.census = (struct drain_census){ 0 };
	state->drains += !state->drain.reason[0];
	TEXT_COPY(state->drain.reason, settled->node->reason);
	state->drain.taken_over = false;
	state->drain.adopt_prolog_error = false;
	state->drain.seen |= !settled->node->in_transition && !settled->node->down;
	count_offence(state, settled);
	LIST_EACH (fault, &state->faults) {
		fault->announced |= faults_find(settled->faults, &fault->finding) != NULL;
		fault->withheld = WITHHELD_NOT;
	}
}

void drain_record_settle(struct state *state, void *settlement)
{
	const struct settlement *settled = settlement;
	const struct deeds *deeds = &settled->deeds;

	state->drain.serial++;
	state->drain.taken_over |= is_newly_taken_over(state, settled->node);
	if (settled->ours)
		record_drain(state, settled);
	if (deeds->lifted && !settled->node->drained) {
		close_drain(state);
		state->drain.adopt_prolog_error = false;
	}
	if (fact_measured(deeds->census.at_s))
		state->drain.census = deeds->census;
	if (fact_measured(deeds->reboot_census.at_s))
		state->drain.reboot_census = deeds->reboot_census;
	state->drain.adopt_prolog_error |= settled->prolog_error_expected;
	if (deeds->job_cancelled)
		state->drain.refused_at_s = settled->uptime_s;
	LIST_EACH (fault, &state->faults) {
		/* Our own undrain, even one that lands late, is no admin's acknowledgement. */
		fault->announced &= !deeds->lifted;
		if (deeds->withheld && !fault->dormant)
			fault->withheld = deeds->withheld;
	}
}
