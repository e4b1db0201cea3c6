#include "enforce/enforce.h"

#include "base/log.h"
#include "command.h"

int command_enforce(struct setup *setup, const struct invocation *invocation)
{
	struct outcome outcome;
	struct error err;
	int status = EXIT_USAGE;

	if (invocation->observe)
		setup->config.mode = MODE_OBSERVE;
	if (enforce_run(setup, &(struct run){ .occasion = OCCASION_HEALTH }, &outcome, &err) < 0) {
		log_error("%s", err.text);
	} else {
		const struct report report = {
			.node = setup->config.node,
			.facts = &outcome.survey.facts,
			.findings = &outcome.findings,
			.mode = setup->config.mode == MODE_OBSERVE ? "observe" : "enforce",
			.action = outcome.action,
			.reason = outcome.reason.text,
			.detail = outcome.detail,
		};

		status = output_report(report, invocation);
	}
	outcome_free(&outcome);
	return status;
}
