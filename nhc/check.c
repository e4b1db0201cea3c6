#include "command.h"
#include "enforce/enforce.h"

int command_check(struct setup *setup, const struct invocation *invocation)
{
	struct outcome outcome;

	enforce_inspect(setup, &outcome);

	const struct report report = {
		.node = setup->config.node,
		.facts = &outcome.survey.facts,
		.findings = &outcome.findings,
	};
	const int status = output_report(report, invocation);

	outcome_free(&outcome);
	return status;
}
