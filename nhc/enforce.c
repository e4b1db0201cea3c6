#include "enforce/enforce.h"

#include "base/log.h"
#include "cluster/slurm.h"
#include "command.h"
#include "probe/supervise.h"

#define REGISTRATION_MS 60000

/* slurmd runs the health program to its end before it registers, and a dynamic node does not exist
 * until then. This returns at once, and again in the process that has waited. */
static void enforce_once_registered(struct setup *setup)
{
	const struct slurm slurm = { &setup->catalog, &setup->config,
				     deadline_in(REGISTRATION_MS) };
	struct outcome outcome;
	struct error err;

	if (!detach() || !slurm_await_node(&slurm))
		return;
	if (enforce_run(setup, &(struct run){ .job = NULL }, &outcome, &err) < 0)
		log_error("%s", err.text);
	outcome_free(&outcome);
}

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
	const bool owes_drain = outcome.node_is_unregistered &&
				setup->config.mode == MODE_ENFORCE &&
				faults_any_standing(&outcome.state.faults);

	outcome_free(&outcome);
	if (sweeps)
		probe_sweep_in_background(setup);
	if (owes_drain)
		enforce_once_registered(setup);
	return status;
}
