#include "enforce/remember.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "check/control.h"
#include "check/scripts.h"
#include "enforce/blind_spots.h"
#include "enforce/drain_record.h"
#include "enforce/lost_state.h"
#include "enforce/probe_record.h"

static bool is_paused(const struct observation *seen)
{
	return seen->outcome->survey.paused.globs[0];
}

static void catch_up(struct state *state, const struct observation *seen)
{
	struct survey *survey = &seen->outcome->survey;

	TEXT_COPY(state->node, seen->setup->config.node);
	state_catch_up(state, &survey->facts.host);
	if (survey->other_machine && state_is_of_other_machine(state, &survey->facts)) {
		state_change_machine(state, &survey->facts);
		events_add(&seen->outcome->events, "new_machine",
			   "%s is now a different machine, so its saved inventory is discarded",
			   seen->setup->config.node);
	}
	state_update_stuck(state, &seen->earlier->stuck);
	inventory_follow_moves(&state->inventory, &survey->facts);
	if (seen->node->known)
		state->slurm_gpus = seen->node->gpus;
	/* A pause may have begun while the devices were read. */
	if (pauses_in_force(&state->pauses).globs[0])
		TEXT_APPEND(survey->paused.globs, " %s", pauses_in_force(&state->pauses).globs);
}

static bool is_configured_away(const struct finding *fault, const struct config *config)
{
	return !check_can_fail(config, fault->check) ||
	       (strcmp(fault->check, SITE_PROBE_CHECK) == 0 &&
		!script_find(&config->script_probes, fault->device.name));
}

/* A pause quietens what only slows jobs down. A device known to be broken still refuses them. */
static void apply_controls(struct faults *faults, const struct observation *seen)
{
	const struct config *config = &seen->setup->config;

	LIST_REMOVE_IF(fault, faults, is_configured_away(&fault->finding, config));
	LIST_EACH (fault, faults)
		check_apply_severity(config, &fault->finding);
	LIST_EACH (fault, faults)
		if (!fault->finding.event && fault->finding.severity == SEVERITY_DEGRADED &&
		    text_matches_glob(seen->outcome->survey.paused.globs, fault->finding.check))
			fault->dormant = true;
}

/* Pulling a cable makes errors and flaps, which say nothing of the node afterwards. */
static void excuse_planned_work(struct findings *findings)
{
	LIST_EACH (finding, findings) {
		finding->excused = true;
		if (finding->quiet_s)
			finding_only_warn(finding, ", during planned work");
	}
}

static void reclaim_drain(struct state *state, const struct observation *seen)
{
	if (!policy_drain_is_unrecorded(state, seen->node))
		return;
	if (!is_paused(seen) && drain_record_view_is_current(state, seen) &&
	    lost_state_fault_is_over(state, seen))
		TEXT_COPY(state->drain.reason, seen->node->reason);
	else
		state->clean_runs = 0;
}

static bool may_learn(const struct state *state, const struct observation *seen)
{
	if (state->faults.count || is_paused(seen))
		return false;
	if (!seen->node->known)
		return seen->setup->config.mode == MODE_OBSERVE;
	return slurm_node_in_service(seen->node) && !seen->node->in_maintenance;
}

static const char *label_of(const struct device *device)
{
	return device->serial[0] ? device->serial : device->part;
}

/* A swap is told when the new part is learned, and so only once. */
static void learn(struct state *state, const struct observation *seen)
{
	const struct facts *facts = &seen->outcome->survey.facts;
	struct inventory before = { 0 };

	LIST_EACH (known, &state->inventory)
		*LIST_APPEND(&before) = *known;
	inventory_learn(&state->inventory, facts);
	LIST_EACH (old, &before) {
		const struct known_device *now = inventory_find(&state->inventory, &old->device);

		/* A NIC's further ports are the same part. */
		if (old->link || old->device.port > 1 || !now ||
		    !device_other_part(&now->device, &old->device))
			continue;

		struct event *event = events_add(&seen->outcome->events, "swap",
						 "%s of %s was replaced: it is now %s, and was %s",
						 now->device.name, seen->setup->config.node,
						 label_of(&now->device), label_of(&old->device));

		event_name_device(event, &now->device);
		TEXT_COPY(event->old_serial, old->device.serial);
	}
	LIST_FREE(&before);
}

static void remember_health_run(struct state *state, const struct observation *seen,
				const struct sighting *run)
{
	struct findings *findings = &seen->outcome->findings;

	blind_spots_count(state, seen, run);
	flickers_count_health_run(&state->flickers, &state->faults, findings, run);

	const bool clean = findings_status(findings) <= STATUS_WARN && !is_paused(seen) &&
			   !faults_any_standing(&state->faults);

	/* Counting no further than needed keeps a healthy node from rewriting its state. */
	if (run->counts && (!clean || state->faults.count || state->flickers.count ||
			    state->blind_spots.count || state->clean_runs < run->runs_to_close))
		state->health_serial++;
	if (!clean)
		state->clean_runs = 0;
	else if (state->clean_runs < run->runs_to_close)
		state->clean_runs += run->counts;
	faults_count_health_run(&state->faults, findings, run);
	reclaim_drain(state, seen);
	if (may_learn(state, seen))
		learn(state, seen);
}

static struct sighting describe_run(const struct state *state, const struct observation *seen)
{
	const struct config *config = &seen->setup->config;
	const struct host *host = &seen->outcome->survey.facts.host;

	return (struct sighting){
		.now = time(NULL),
		.uptime_s = host->uptime_s.value,
		.runs_to_open = seen->health_run ? config->degraded_runs : 1,
		.runs_to_close = config->clean_runs,
		.counts = seen->health_run && !seen->unscheduled &&
			  state->health_serial == seen->earlier->health_serial,
		.conclusive =
			seen->health_run && !is_paused(seen) && !checks_in_boot_grace(config, host),
		.for_job = !seen->health_run,
		.in_service = drain_record_view_is_current(state, seen) &&
			      slurm_node_in_service(seen->node),
	};
}

static void remember_readings(struct state *state, const struct observation *seen)
{
	const bool lost_before = state->log_lost;

	survey_remember_counters(&seen->outcome->survey, seen->setup, state);
	if (state->log_lost && !lost_before)
		events_add(
			&seen->outcome->events, "log_lost",
			"%lld kernel records on %s were overwritten unread, and may hide a fault",
			(long long)state->log_lost, seen->setup->config.node);
}

void remember_survey(struct state *state, void *observation)
{
	const struct observation *seen = observation;
	struct survey *survey = &seen->outcome->survey;
	struct findings *findings = &seen->outcome->findings;

	catch_up(state, seen);

	const struct sighting run = describe_run(state, seen);

	drain_record_compare(state, seen);
	apply_controls(&state->faults, seen);
	checks_forget_paused_counters(&seen->setup->counter_rules, state);

	survey->uncounted = !run.counts;
	survey_judge(survey, seen->setup, state, findings);
	if (policy_work_is_planned(state, seen->node))
		excuse_planned_work(findings);
	/* Also beforehand, or a repaired fault would absorb a new event and close with it. */
	faults_close_mended(&state->faults, &survey->facts);
	faults_record(&state->faults, findings, &run);
	faults_close_mended(&state->faults, &survey->facts);
	for (const struct probe_result *probe = seen->probe; probe; probe = probe->next)
		probe_record_result(state, seen, probe);
	probe_record_debt(state, seen);
	drain_record_notice_relapse(state, seen);
	remember_readings(state, seen);
	state->log_cursor = fact_max(state->log_cursor, survey->facts.host.log_next);
	LIST_REMOVE_IF(pause, &state->pauses,
		       pause->ended && !pause_is_among(pause, &survey->paused) &&
			       survey->facts.host.log_next.state != FACT_UNREADABLE);

	if (seen->health_run)
		remember_health_run(state, seen, &run);
	else if (faults_any_standing(&state->faults))
		state->clean_runs = 0;
}

void remember_add_standing(const struct state *state, struct findings *findings)
{
	LIST_EACH (fault, &state->faults) {
		const struct finding *now = findings_worst_like(findings, &fault->finding);

		if (!fault->dormant && (!now || now->status != STATUS_FAIL))
			*LIST_APPEND(findings) = fault->finding;
	}
}
