#include "enforce/outcome.h"

#include "base/text.h"

void outcome_add_trouble(struct outcome *outcome, const char *check, enum status status,
			 const char *text)
{
	struct finding *finding = LIST_APPEND(&outcome->troubles);

	finding->status = status;
	TEXT_COPY(finding->check, check);
	TEXT_COPY(finding->message, text);
}

struct report outcome_report(const struct outcome *outcome, const struct config *config)
{
	return (struct report){
		.node = config->node,
		.facts = &outcome->survey.facts,
		.findings = &outcome->findings,
		.checks = check_names(),
		.mode = config->mode == MODE_OBSERVE ? "observe" : "enforce",
		.action = outcome->action,
		.reason = outcome->reason.text,
		.detail = outcome->detail,
		.events = &outcome->events,
		.state_dir = config->state_dir,
	};
}

void outcome_free(struct outcome *outcome)
{
	survey_free(&outcome->survey);
	state_free(&outcome->state);
	LIST_FREE(&outcome->findings);
	LIST_FREE(&outcome->troubles);
	LIST_FREE(&outcome->events);
}
