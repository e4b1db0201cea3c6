#include "survey/survey.h"

#include <string.h>

#include "check/check.h"
#include "survey/condition.h"
#include "survey/discover.h"
#include "survey/scope.h"

#define CONFIRM_AFTER_MS 1000

/* Shares of the time that is left, so that one hung reader cannot starve the steps after it. */
#define DISCOVERY_PERCENT 30
#define TOPOLOGY_PERCENT 30
#define FIRST_READING_PERCENT 75

static void run_checks(const struct survey *survey, const struct setup *setup,
		       const struct state *state, struct findings *findings)
{
	const struct evidence evidence = {
		.facts = &survey->facts,
		.earlier = state,
		.config = &setup->config,
		.platforms = &setup->platforms,
		/* gres.conf may list more files than Gres= lets Slurm hand out. */
		.slurm_gpus = fact_or(state->slurm_gpus, survey->gres_gpus),
		.whole_node = survey->whole_node,
		.from_file = survey->from_file,
	};

	checks_run(&evidence, findings);
}

static bool needs_confirming(const struct finding *finding)
{
	return finding->status == STATUS_FAIL &&
	       (check_find(finding->check)->traits & CHECK_CONFIRM);
}

/* A fault that already stands was confirmed when it opened. */
static bool already_stands(const struct finding *finding, const struct state *state)
{
	const struct fault *fault = faults_find(&state->faults, finding);

	return fault && !fault->dormant;
}

static void select_suspect(struct selection *again, const struct finding *suspect,
			   const struct facts *facts)
{
	const struct device *device = &suspect->device;

	again->ports |= device->kind == DEVICE_NIC;
	LIST_EACH (gpu, &facts->gpus)
		if (pci_same(gpu->pci, device->pci) || pci_set_has(&suspect->affects, gpu->pci) ||
		    strcmp(suspect->check, "gpu.driver") == 0)
			pci_set_add(&again->gpus, gpu->pci);
}

static void confirm(struct survey *survey, const struct setup *setup, const struct source *source,
		    struct deadline deadline)
{
	struct selection again = { .ports = false };
	bool any_new = false;

	run_checks(survey, setup, source->earlier, &survey->suspects);
	LIST_REMOVE_IF(finding, &survey->suspects, !needs_confirming(finding));
	LIST_EACH (suspect, &survey->suspects) {
		if (!already_stands(suspect, source->earlier)) {
			select_suspect(&again, suspect, &survey->facts);
			any_new = true;
		}
	}
	if (!any_new)
		return;
	deadline_sleep_until(deadline_within(deadline_share(deadline, 50), CONFIRM_AFTER_MS));
	condition_read(source, &again, deadline);
}

void survey_read(struct survey *survey, const struct setup *setup, struct state *earlier,
		 const struct survey_request *request)
{
	const struct job *job = request->job;
	const struct source source = {
		.root = &setup->root,
		.config = &setup->config,
		.catalog = &setup->catalog,
		.rules = &setup->rules,
		.earlier = earlier,
		.facts = &survey->facts,
	};
	const bool wants_devices = !job || job->gres_indexes;

	*survey =
		(struct survey){ .whole_node = !job, .from_file = !condition_asks_driver(&source) };
	discover_node(&source, wants_devices, deadline_share(request->deadline, DISCOVERY_PERCENT));
	if (wants_devices)
		discover_topology(&source, request->may_write_cache,
				  deadline_share(request->deadline, TOPOLOGY_PERCENT));
	if (job)
		scope_to_job(survey, &source, job);
	if (!wants_devices)
		return;
	condition_read(&source, NULL, deadline_share(request->deadline, FIRST_READING_PERCENT));
	/* A job that is taken to hold every GPU also holds those that only the driver showed. */
	LIST_EACH (gpu, &survey->facts.gpus)
		if (job && survey->whole_node)
			pci_set_add(&survey->job_devices.gpus, gpu->pci);
	if (!survey->from_file)
		confirm(survey, setup, &source, request->deadline);
}

void survey_judge(const struct survey *survey, const struct setup *setup, const struct state *state,
		  struct findings *findings)
{
	run_checks(survey, setup, state, findings);
	LIST_EACH (finding, findings) {
		/* Only the second reading showed it, so nothing has confirmed it. */
		if (!survey->from_file && needs_confirming(finding) &&
		    !already_stands(finding, state) &&
		    !findings_worst_like(&survey->suspects, finding))
			checks_doubt_failure(finding, state, "in one reading only");
	}
}

void survey_free(struct survey *survey)
{
	facts_free(&survey->facts);
	LIST_FREE(&survey->suspects);
}
