#include "enforce/enforce.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cluster/slurm.h"
#include "command.h"
#include "probe/automatic.h"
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

char *sweep_result_to_text(const struct findings *failures)
{
	json_t *result = must_allocate(json_object());

	LIST_EACH (failure, failures)
		codec_append(result, "failures",
			     codec_encode(json_object(), finding_fields, failure));

	char *text = must_allocate(json_dumps(result, JSON_COMPACT));

	json_decref(result);
	return text;
}

static int decode_failure(void *failures, const json_t *object, struct error *err)
{
	struct finding *failure = LIST_APPEND((struct findings *)failures);

	if (codec_decode(object, finding_fields, failure, err) < 0)
		return -1;
	return strcmp(failure->check, FLEET_CHECK) == 0 && failure->status == STATUS_FAIL
		       ? 0
		       : error_set(err, "not a failure of " FLEET_CHECK);
}

/* It runs as a step of the sweep's job, so no verdict becomes its exit status. */
static int act_on_sweep(struct setup *setup, const struct invocation *invocation)
{
	json_t *document = json_loads(invocation->sweep_result, 0, NULL);
	struct findings failures = { 0 };
	struct outcome outcome = { .action = "none" };
	struct error err;
	int rc = json_is_object(document)
			 ? codec_each(document, "failures", decode_failure, &failures, &err)
			 : error_set(&err, "--sweep-result: expected a JSON object");
	const struct probe_result result = { FLEET_CHECK, &failures, .complete = !failures.count,
					     .blames = true };

	/* Or a drain would be made of which the node remembers nothing. */
	if (rc == 0 && access(setup->config.state_dir, W_OK) < 0 && errno != ENOENT)
		rc = error_from_errno(&err, "it needs root, to write %s", setup->config.state_dir);
	if (rc == 0)
		rc = enforce_run(setup, &(struct run){ .probe = &result }, &outcome, &err);
	if (rc == 0)
		output_report(outcome_report(&outcome, &setup->config), invocation);
	else
		log_error("%s", err.text);
	outcome_free(&outcome);
	LIST_FREE(&failures);
	json_decref(document);
	return rc == 0 ? EXIT_HEALTHY : EXIT_USAGE;
}

int command_enforce(struct setup *setup, const struct invocation *invocation)
{
	struct outcome outcome;
	struct error err;
	int status = EXIT_USAGE;

	if (invocation->observe)
		setup->config.mode = MODE_OBSERVE;
	if (invocation->sweep_result)
		return act_on_sweep(setup, invocation);
	if (enforce_run(setup, &(struct run){ .unscheduled = invocation->unscheduled }, &outcome,
			&err) < 0)
		log_error("%s", err.text);
	/* A cron job may have typed it, so the node is checked all the same. */
	else if (!invocation->typed || !setup->config_trouble.text[0])
		status = output_report(outcome_report(&outcome, &setup->config), invocation);

	const enum test_occasion test_due = outcome.test_due;
	const bool owes_drain = outcome.node_is_unregistered &&
				setup->config.mode == MODE_ENFORCE &&
				faults_any_standing(&outcome.state.faults);

	outcome_free(&outcome);
	if (test_due)
		probe_test_in_background(setup, test_due);
	if (owes_drain)
		enforce_once_registered(setup);
	return status;
}
