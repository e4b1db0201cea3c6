#include "enforce/blind_spots.h"

#include <string.h>

#include "base/text.h"
#include "check/control.h"

#define UNREADABLE_RUNS 3
#define LOST_CHECK "gpu.lost"
#define DRIVER_CHECK "gpu.driver"

struct count {
	const struct state *earlier;
	struct state now; /* only its blind spots */
	bool counts;
	int64_t runs_to_tell;
	const struct finding *first_lasting;
	size_t lasting;
};

static int64_t runs_of(const struct state *state, const struct finding *finding)
{
	return state_blind_runs(state, finding->check, finding->device.name);
}

static void count_findings(struct count *count, const struct findings *findings)
{
	LIST_EACH (finding, findings) {
		if (finding->status != STATUS_UNKNOWN || runs_of(&count->now, finding))
			continue;

		const int64_t before = runs_of(count->earlier, finding);
		/* Counting no further than needed keeps the state from being rewritten. */
		const bool rises = !before || (count->counts && (before < count->runs_to_tell ||
								 before < UNREADABLE_RUNS));
		struct blind_spot *spot = LIST_APPEND(&count->now.blind_spots);

		TEXT_COPY(spot->check, finding->check);
		TEXT_COPY(spot->device, finding->device.name);
		spot->runs = before + rises;
		if (rises && spot->runs == count->runs_to_tell && !count->lasting++)
			count->first_lasting = finding;
	}
}

static void tell(const struct count *count, const struct observation *seen)
{
	struct event *event = events_add(
		&seen->outcome->events, "unknown", "%s on %s is unknown for %lld health runs: %s",
		count->first_lasting->check, seen->setup->config.node,
		(long long)count->runs_to_tell, reason_describe(count->first_lasting).text);

	if (count->lasting > 1)
		TEXT_APPEND(event->text, "; %zu more", count->lasting - 1);
}

/* For the driver, any GPU will do. */
static bool was_once_read(const struct inventory *inventory, const struct device *device)
{
	LIST_EACH (known, inventory)
		if (known->was_read &&
		    (device->kind == DEVICE_NODE || device_same_place(&known->device, device)))
			return true;
	return false;
}

/* A user's `check` skips the GPUs that it may not open. A health run has no such excuse, unless it
 * follows a probe, which may be inside a job. */
static void add_skipped_gpus(const struct state *state, const struct observation *seen)
{
	const struct survey *survey = &seen->outcome->survey;
	const struct config *config = &seen->setup->config;

	if (seen->probe || survey->from_file ||
	    survey->facts.host.driver_fault.state != FACT_ABSENT ||
	    !check_can_fail(config, LOST_CHECK) ||
	    check_is_idle(config, survey->paused.globs, LOST_CHECK))
		return;
	LIST_EACH (gpu, &survey->facts.gpus) {
		const struct finding skipped = { .check = LOST_CHECK,
						 .status = STATUS_UNKNOWN,
						 .device = gpu_device(gpu),
						 .message =
							 "cannot be read: it may not be opened" };

		if (!gpu->out_of_scope && gpu_is_present(gpu) &&
		    was_once_read(&state->inventory, &skipped.device) &&
		    !findings_worst_like(&seen->outcome->findings, &skipped))
			*LIST_APPEND(&seen->outcome->findings) = skipped;
	}
}

static void fail_unreadable(struct state *state, const struct config *config,
			    struct finding *finding, struct sighting run)
{
	const struct fault *open = faults_find(&state->faults, finding);

	if (finding->status != STATUS_UNKNOWN ||
	    !text_has_word(LOST_CHECK " " DRIVER_CHECK, " ", finding->check) ||
	    runs_of(state, finding) < UNREADABLE_RUNS ||
	    !was_once_read(&state->inventory, &finding->device) ||
	    (open && open->finding.severity == SEVERITY_BROKEN && !open->finding.raised &&
	     !open->dormant))
		return;
	finding->status = STATUS_FAIL;
	finding->severity = SEVERITY_DEGRADED;
	finding->action = ACTION_REBOOT;
	finding->like_reset = false;
	TEXT_APPEND(finding->message, ", in %d health runs", UNREADABLE_RUNS);
	check_apply_severity(config, finding);
	run.runs_to_open = 1;
	faults_open(&state->faults, finding, &run);
}

void blind_spots_count(struct state *state, const struct observation *seen,
		       const struct sighting *run)
{
	struct outcome *outcome = seen->outcome;
	struct count count = { .earlier = state,
			       .counts = run->counts,
			       .runs_to_tell = seen->setup->config.unknown_runs };

	add_skipped_gpus(state, seen);
	count_findings(&count, &outcome->troubles);
	count_findings(&count, &outcome->findings);
	LIST_FREE(&state->blind_spots);
	state->blind_spots = count.now.blind_spots;
	if (count.first_lasting)
		tell(&count, seen);
	LIST_EACH (finding, &outcome->findings)
		fail_unreadable(state, &seen->setup->config, finding, *run);
}
