/* The BMC's event log. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"

#define IPMI_CHECK "host.ipmi"

/* Another run has judged these records since they were read, if the cursor has moved. */
static bool is_current(const struct evidence *evidence)
{
	return evidence->facts->sel.cursor.serial == evidence->earlier->sel_cursor.serial;
}

static void judge_event(const struct judge *judge, const struct sel_event *event,
			const struct sel_rule *rule)
{
	struct finding *finding = judge_fail(judge, "%s in the BMC's log, record 0x%llx",
					     rule->text, (long long)event->record);

	finding->action = rule->action;
	finding->severity = rule->severity;
	if (event->count > 1)
		TEXT_APPEND(finding->message, ", %lld times", (long long)event->count);
	if (rule->action == ACTION_NONE)
		finding_only_warn(finding, "");
}

/* A part that is replaced with the power off is never deasserted, so the log alone cannot fail a
 * condition. Nor does a sensor that has fallen silent clear one. */
static void judge_condition(const struct judge *judge, const struct sel_event *condition,
			    const struct sel_rule *rule)
{
	struct finding *finding =
		judge_fail(judge, "%s, %s", rule->text,
			   condition->confirmed ? "says its sensor" : "logged and not deasserted");
	const struct fault *fault = faults_find(&judge->evidence->earlier->faults, finding);

	finding->event = false;
	finding->action = rule->action;
	finding->severity = rule->severity;
	if (rule->action != ACTION_NONE && condition->confirmed)
		return;
	finding_only_warn(finding, "");
	if (rule->action != ACTION_NONE && fault && !fault->dormant)
		finding->status = STATUS_UNKNOWN;
}

static void judge_events(const struct judge *judge, const struct sel_events *events,
			 bool with_conditions)
{
	struct judge part = *judge;

	LIST_EACH (event, events) {
		const struct sel_rule *rule = sel_event_rule(event);

		part.device = host_device(event->sensor);
		if (rule && rule->kind == SEL_EVENT)
			judge_event(&part, event, rule);
		else if (rule && rule->kind == SEL_CONDITION && with_conditions)
			judge_condition(&part, event, rule);
	}
}

/* BMCs hang on sound nodes. Only one that has shown a fault must answer before the node returns. */
static bool has_open_fault(const struct judge *judge)
{
	LIST_EACH (fault, &judge->evidence->earlier->faults)
		if (strcmp(fault->finding.check, IPMI_CHECK) == 0)
			return true;
	return false;
}

void check_host_ipmi(const struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;
	const struct sel *sel = &evidence->facts->sel;
	const bool answered = fact_measured(sel->read) && !sel->trouble[0];
	struct judge bmc = *judge;

	if (sel->read.state == FACT_ABSENT)
		return;
	bmc.device = host_device("bmc");
	judge_events(judge,
		     is_current(evidence) ? &sel->events : &evidence->earlier->sel_conditions,
		     answered);
	if (!answered) {
		(has_open_fault(judge) ? judge_unknown : judge_warn)(&bmc, "cannot be read: %s",
								     sel->trouble);
		return;
	}
	if (sel->cursor.full && !sel->cursor.wraps)
		judge_warn(&bmc, "event log is full, so new faults may go unseen");
	else if (!sel->read.value)
		judge_warn(&bmc, "event log has more new records than one run can read");
	else
		judge_pass(&bmc);
	judge_pass_vanished(judge);
}

static bool same_place(const struct sel_cursor *a, const struct sel_cursor *b)
{
	return a->checksum == b->checksum && a->summary == b->summary;
}

void remember_sel(const struct evidence *evidence, struct state *state)
{
	const struct sel *sel = &evidence->facts->sel;

	/* What is logged during planned work is never judged. */
	if (check_is_idle(evidence->config, evidence->paused, IPMI_CHECK)) {
		state->sel_cursor = (struct sel_cursor){ 0 };
		return;
	}
	if (!fact_measured(sel->read) || !is_current(evidence))
		return;

	const bool moved = !same_place(&state->sel_cursor, &sel->cursor);

	state->sel_cursor = sel->cursor;
	state->sel_cursor.serial += moved;
	state->sel_conditions.count = 0;
	LIST_EACH (event, &sel->events)
		if (sel_event_is_condition(event))
			*LIST_APPEND(&state->sel_conditions) = *event;
}
