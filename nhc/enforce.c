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
	if (enforce_run(setup, &(struct run){ .job = NULL }, &outcome, &err) < 0)
		log_error("%s", err.text);
	else
		status = output_report(outcome_report(&outcome, &setup->config), invocation);

	const bool sweeps = outcome.sweep_is_due;

	outcome_free(&outcome);
	if (sweeps)
		probe_sweep_in_background(setup);
	return status;
}
