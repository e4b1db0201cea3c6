#include "enforce/lost_state.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "check/control.h"
#include "enforce/probe_record.h"

/* A state that passes has had its remedy. An event leaves nothing to read, and the reason's wording
 * is all that tells it from a state. */
struct origin {
	bool is_event;
	bool is_logged;
	int64_t quiet_s; /* of a rate */
};

/* A fault of no device has no name before its message. */
static const char *message_of(const struct reason_parts *reason, enum device_kind kind)
{
	return kind == DEVICE_NODE ? reason->fault.text : reason_message(reason);
}

static bool is_worded_by(const struct log_message *message, const struct reason_parts *reason)
{
	const char *text = message_of(reason, message->device);

	if (message->label && text_after(text, message->label))
		return true;
	LIST_EACH (rule, &message->rules)
		if (rule->status == STATUS_FAIL && strcmp(text, rule->text) == 0)
			return true;
	return false;
}

static bool is_count_of(const struct counter_rule *rule, const char *text)
{
	const char *rest = text_after(text, rule->text);

	return rest && (rest[0] == ':' || text_after(rest, " in "));
}

static struct origin origin_of(const struct reason_parts *reason, const struct setup *setup)
{
	/* A probe has passed by now, and a site's script names no remedy. */
	if (reason->marks.awaited.text[0] || reason->remedy == ACTION_NONE)
		return (struct origin){ .is_event = false };
	LIST_EACH (message, kernel_rules_in_use(&setup->rules))
		if (is_worded_by(message, reason))
			return (struct origin){ .is_event = true, .is_logged = true };
	LIST_EACH (rule, &setup->counter_rules)
		if (is_count_of(rule, reason_message(reason)) ||
		    is_count_of(rule, reason->fault.text))
			return (struct origin){ .is_event = true,
						.quiet_s = rule->from_zero ? 0 : rule->window_s };
	/* The BMC's log gets a new baseline, which hides its conditions too. */
	return (struct origin){ .is_event = checks_is_cuda_failure(reason_message(reason)) ||
					    sel_rules_word_failure(reason_message(reason)) };
}

static bool remedy_has_happened(const struct observation *seen)
{
	const struct host *host = &seen->outcome->survey.facts.host;
	const struct reason_parts reason = reason_parse(seen->node->reason);
	const struct origin origin = origin_of(&reason, seen->setup);
	const int64_t age_s = seen->node->reason_time ? time(NULL) - seen->node->reason_time : 0;

	if (!origin.is_event || reason.remedy == ACTION_CONFIGURE ||
	    (origin.quiet_s && age_s >= origin.quiet_s))
		return true;
	/* Nothing tells any more which part it was that had to be replaced. */
	if (reason.remedy == ACTION_REPAIR)
		return false;
	/* A log that is whole, and shows no failure, is of a later boot whatever the clocks say. */
	return (fact_measured(host->uptime_s) && host->uptime_s.value < age_s) ||
	       (origin.is_logged && fact_is(host->log_first, 0) && !reason.marks.degraded);
}

/* Just after a boot such a check only warns, and its reason may name no device. */
static bool raised_checks_pass(const struct observation *seen)
{
	LIST_EACH (finding, &seen->outcome->findings)
		if (finding->status == STATUS_WARN &&
		    check_warnings_fail(&seen->setup->config, finding->check))
			return false;
	return true;
}

bool lost_state_fault_is_over(const struct state *state, const struct observation *seen)
{
	/* The reason names only the first of its faults. */
	return !state->log_has_old_failure && probe_record_satisfies(seen, seen->node->reason) &&
	       policy_named_device_passes(seen->node->reason, &seen->outcome->findings) &&
	       raised_checks_pass(seen) && remedy_has_happened(seen);
}
