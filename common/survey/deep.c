/* The short GPU test: the one check of a job's hooks that loads a GPU. */
#include "base/text.h"
#include "load/builtin/gpu_test.h"
#include "survey/survey.h"

#define AGAIN_AFTER_MS 1000

struct gpu_list {
	LIST_OF(struct gpu *);
};

static const char *why_untestable(const struct survey *survey, const struct gpu *gpu)
{
	const struct vendor *vendor = gpu_vendor(gpu);

	if (survey->job_devices.doubt[0])
		return "it may be another job's";
	if (!vendor->visible_variable)
		return "the test is for NVIDIA's and AMD's GPUs";
	if (fact_is(gpu->health.compute_mode, COMPUTE_PROHIBITED))
		return "its compute mode is PROHIBITED";
	if (pci_set_has(&survey->held_in_part, gpu->pci) || gpu_may_be_divided(gpu))
		return "the job has only a part of it";
	if (vendor->visible_by_uuid)
		return gpu->uuid[0] ? NULL : "its UUID is not known";
	return gpu->kfd_nodes.count ? NULL : "it is not known to ROCm";
}

static bool is_due(const struct survey *survey, const struct survey_request *request,
		   const struct gpu *gpu)
{
	if (request->job->stage == JOB_STARTING)
		return request->job->level == LEVEL_DEEP;
	LIST_EACH (event, &survey->job_log.events)
		if (event->provokable && pci_same(event->verdict.device.pci, gpu->pci))
			return !pci_set_has(&request->record->shared, gpu->pci);
	return false;
}

static void add_test(struct gpu_list *due, struct survey *survey, struct gpu *gpu)
{
	const char *why = why_untestable(survey, gpu);

	if (why) {
		TEXT_COPY(gpu->test_trouble, why);
		facts_note(&survey->facts, "%s had no CUDA test, as %s", gpu_device(gpu).name, why);
	} else if (gpu->health.processes.count) {
		gpu->test_end = fact_of(LOAD_NOT_RUN);
		TEXT_COPY(gpu->test_trouble, "busy with another process");
	} else {
		*LIST_APPEND(due) = gpu;
	}
}

static void test(const struct source *source, const struct gpu_list *due, struct deadline deadline)
{
	if (due->count)
		gpu_test_run(&(struct load_request){ source, due->items, due->count },
			     &(struct gpu_test_plan){ .deadline = deadline });
}

void survey_test_cuda(struct survey *survey, const struct setup *setup, struct state *earlier,
		      const struct survey_request *request, struct deadline deadline)
{
	const struct source source = survey_source(survey, setup, earlier);
	struct gpu_list due = { 0 };

	if (!source_asks_driver(&source) ||
	    check_is_idle(&setup->config, survey->paused.globs, CUDA_CHECK))
		return;
	LIST_EACH (gpu, &survey->facts.gpus) {
		if (gpu->out_of_scope || !fact_is(gpu->health.access, ACCESS_OK) ||
		    !is_due(survey, request, gpu))
			continue;
		add_test(&due, survey, gpu);
		if (request->job->stage == JOB_ENDED)
			gpu->tested_after = job_run_of(request->job);
	}
	test(&source, &due, deadline);

	/* An error counts if it recurs. A wrong answer needs no second one. */
	LIST_REMOVE_IF(gpu, &due,
		       !fact_is((*gpu)->test_end, LOAD_ERROR) &&
			       !fact_is((*gpu)->test_end, LOAD_NOT_READY));
	LIST_EACH (gpu, &due)
		facts_note(&survey->facts, "%s had a second CUDA test, after %s",
			   gpu_device(*gpu).name, (*gpu)->test_trouble);
	if (due.count)
		deadline_sleep_until(deadline_within(deadline_share(deadline, 50), AGAIN_AFTER_MS));
	test(&source, &due, deadline);
	LIST_FREE(&due);
}
