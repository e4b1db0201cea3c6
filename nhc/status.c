#include <stdio.h>
#include <string.h>

#include "base/duration.h"
#include "base/log.h"
#include "base/text.h"
#include "command.h"
#include "enforce/standing.h"
#include "policy/policy.h"
#include "report/fixes.h"
#include "report/last_tests.h"

#define EVENTS_SHOWN 10

static bool is_passing(const struct fault *fault)
{
	return fault->dormant && !fault->sightings && !fault->stale;
}

static const char *describe_phase(const struct fault *fault)
{
	if (!fault->dormant)
		return "active";
	if (fault->sightings)
		return "to be confirmed by another health run";
	return fault->stale ? "not yet checked since the reboot" : "inactive";
}

static const char *describe_hold(enum hold hold)
{
	return hold == HOLD_REPEAT_OFFENDER ? "as a repeat offender"
					    : "because its fault came back after a reboot";
}

static const char *describe_slurm_state(const struct slurm_node *node)
{
	if (node->in_transition)
		return "rebooting or changing its power state";
	if (node->down)
		return "down";
	if (node->probing)
		return "drained for a load test";
	return node->drained ? "drained" : "in service";
}

static void print_slurm(const struct standing *standing)
{
	const struct slurm_node *node = &standing->node;

	if (!node->known) {
		printf("slurm:    not known: %s\n", standing->slurm_trouble.text);
		return;
	}

	const bool ours = strcmp(standing_holder(standing), "gpu-nhc") == 0;
	const bool out = node->drained || node->down;

	printf("slurm:    %s", describe_slurm_state(node));
	if (out)
		printf(", %s (%s)", ours ? "by gpu-nhc" : "NOT by gpu-nhc", node->reason_by);
	printf("%s%s\n", node->reboot_pending ? "; a reboot is pending" : "",
	       node->in_maintenance ? "; reserved for maintenance" : "");
	if (out)
		printf("reason:   %s\n", node->reason);
}

static void print_circumstances(const struct standing *standing, const struct config *config)
{
	const struct state *state = &standing->state;
	const int64_t offences = state_recent_offences(state, config->offence_window_s);

	if (config->mode == MODE_OBSERVE)
		puts("mode:     observe, so nothing is changed in Slurm");
	if (standing_is_past_limit(standing))
		puts("LIMIT:    STAYS IN SERVICE with a fault, because drain.limit is reached or "
		     "the drained nodes cannot be counted");
	if (state->drain.hold)
		printf("HELD:     %s; after the repair, resume the node or run 'gpu-nhc clear'\n",
		       describe_hold(state->drain.hold));
	else if (policy_drain_is_unrecorded(state, &standing->node))
		puts("state:    lost since the drain, so the node returns only when the remedy in "
		     "its "
		     "reason is done and the device passes, or after 'gpu-nhc clear'");
	if (offences)
		printf("offences: %lld in %s; resume.offence_limit is %lld\n", (long long)offences,
		       duration_format(config->offence_window_s).text,
		       (long long)config->offence_limit);
	LIST_EACH (pause, &state->pauses)
		if (!pause->ended)
			printf("paused:   %s until %s\n",
			       strcmp(pause->checks, "*") == 0 ? "all checks" : pause->checks,
			       moment_format(pause->until).text);
	LIST_EACH (spot, &state->blind_spots)
		if (spot->runs >= config->unknown_runs)
			printf("unknown:  %s%s%s keeps giving no reading; 'gpu-nhc check' says "
			       "why\n",
			       spot->check, spot->device[0] ? " on " : "", spot->device);
}

static void print_fault(const struct standing *standing, const struct fault *fault,
			const struct config *config)
{
	const struct finding *finding = &fault->finding;
	const struct event *saved = standing_evidence(standing, fault);

	printf("\n%s: %s\n", finding->check, reason_describe(finding).text);
	printf("  since:     %s (%s, %s)\n", moment_format(fault->since).text,
	       severity_names[finding->severity], describe_phase(fault));
	if (finding->device.serial[0])
		printf("  serial:    %s\n", finding->device.serial);
	LIST_EACH (event, &standing->history)
		if (standing_is_hit_by(event, fault))
			printf("  hit:       job %lld of %s\n", (long long)event->job.value,
			       event->user);
	if (!is_passing(fault))
		printf("  fix:       %s\n", report_fix(finding));
	printf("  clears by: %s\n",
	       report_what_clears(fault, &standing->state.inventory, config).text);
	if (saved)
		printf("  evidence:  %s/%s\n", config->state_dir, saved->evidence);
}

static void print_status(const struct standing *standing, const struct config *config)
{
	const struct events *history = &standing->history;
	const size_t faults = standing->state.faults.count;

	printf("%s: %s, %zu open fault%s\n", config->node,
	       status_names[standing_status(standing, config)], faults, faults == 1 ? "" : "s");
	print_slurm(standing);
	print_circumstances(standing, config);
	report_print_last_tests(&standing->state, config, stdout);
	LIST_EACH (fault, &standing->state.faults)
		print_fault(standing, fault, config);
	if (history->count)
		printf("\nhistory%s:\n",
		       history->count > EVENTS_SHOWN ? " (the latest; --json has all of it)" : "");
	for (size_t i = history->count > EVENTS_SHOWN ? history->count - EVENTS_SHOWN : 0;
	     i < history->count; i++)
		printf("  %s  %s\n", moment_format(history->items[i].time).text,
		       history->items[i].text);
}

static json_t *slurm_to_json(const struct standing *standing)
{
	const struct slurm_node *node = &standing->node;

	if (!node->known)
		return json_pack("{so*}", "error", json_string(standing->slurm_trouble.text));

	json_t *object = json_pack("{ss sb sb sb sb}", "holder", standing_holder(standing),
				   "drained", node->drained, "down", node->down, "reboot_pending",
				   node->reboot_pending, "maintenance", node->in_maintenance);

	json_object_set_new(object, "probing", json_boolean(node->probing));
	if (node->drained || node->down) {
		json_object_set_new(object, "reason", json_string(node->reason));
		json_object_set_new(object, "reason_by", json_string(node->reason_by));
	}
	return object;
}

static json_t *fault_to_json(const struct standing *standing, const struct fault *fault,
			     const struct config *config)
{
	const struct event *saved = standing_evidence(standing, fault);
	json_t *object = report_finding_to_json(&fault->finding);

	json_object_set_new(object, "since", json_string(moment_format(fault->since).text));
	json_object_set_new(object, "phase", json_string(standing_phase(fault)));
	json_object_set_new(object, "fix", json_string(report_fix(&fault->finding)));
	json_object_set_new(
		object, "clears_by",
		json_string(report_what_clears(fault, &standing->state.inventory, config).text));
	json_object_set_new(object, "jobs", json_array());
	LIST_EACH (event, &standing->history)
		if (standing_is_hit_by(event, fault))
			codec_append(object, "jobs",
				     json_pack("{sI ss}", "job", (json_int_t)event->job.value,
					       "user", event->user));
	if (saved)
		json_object_set_new(object, "evidence",
				    json_sprintf("%s/%s", config->state_dir, saved->evidence));
	return object;
}

static json_t *status_to_json(const struct standing *standing, const struct config *config)
{
	const struct state *state = &standing->state;
	json_t *document = must_allocate(json_pack(
		"{si ss ss ss so ss sI sb s[] s[] s[] s[]}", "schema", 1, "node", config->node,
		"status", status_names[standing_status(standing, config)], "mode",
		config->mode == MODE_OBSERVE ? "observe" : "enforce", "slurm",
		slurm_to_json(standing), "hold", hold_names[state->drain.hold], "offences",
		(json_int_t)state_recent_offences(state, config->offence_window_s), "past_limit",
		standing_is_past_limit(standing), "faults", "pauses", "unknown", "history"));

	json_object_set_new(document, "tests", report_last_tests_to_json(state, config));
	LIST_EACH (fault, &state->faults)
		codec_append(document, "faults", fault_to_json(standing, fault, config));
	LIST_EACH (pause, &state->pauses)
		if (!pause->ended)
			codec_append(document, "pauses",
				     json_pack("{ss ss}", "checks", pause->checks, "until",
					       moment_format(pause->until).text));
	LIST_EACH (spot, &state->blind_spots)
		if (spot->runs >= config->unknown_runs)
			codec_append(document, "unknown",
				     json_pack("{ss ss*}", "check", spot->check, "device",
					       spot->device[0] ? spot->device : NULL));
	LIST_EACH (event, &standing->history)
		codec_append(document, "history", report_event_to_json(event, config->state_dir));
	return document;
}

int command_status(struct setup *setup, const struct invocation *invocation)
{
	const struct config *config = &setup->config;
	struct standing standing;
	struct error err;
	int status = EXIT_USAGE;

	if (standing_read(setup, &standing, &err) < 0) {
		log_error("%s", err.text);
	} else {
		if (standing.history_trouble.text[0])
			log_error("cannot read the history: %s", standing.history_trouble.text);
		if (invocation->json)
			output_json(status_to_json(&standing, config));
		else
			print_status(&standing, config);
		status = report_exit_status(standing_status(&standing, config));
	}
	standing_free(&standing);
	return status;
}
