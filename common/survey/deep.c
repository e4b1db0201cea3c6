/* The CUDA test: the one check of a job's hooks that loads a GPU. */
#include "accel/nvidia/cuda.h"
#include "base/text.h"
#include "survey/survey.h"

#define AGAIN_AFTER_MS 1000

static const char *why_untestable(const struct survey *survey, const struct gpu *gpu)
{
	if (survey->job_devices.doubt[0])
		return "it may be another job's";
	if (!gpu_vendor(gpu)->runs_cuda)
		return "the test is for NVIDIA GPUs";
	if (fact_is(gpu->health.compute_mode, COMPUTE_PROHIBITED))
		return "its compute mode is PROHIBITED";
	if (pci_set_has(&survey->held_in_part, gpu->pci) || gpu_may_be_divided(gpu))
		return "the job has only a part of it";
	return gpu->uuid[0] ? NULL : "its UUID is not known";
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

static void add_test(struct readers *readers, struct survey *survey, const struct state *earlier,
		     struct gpu *gpu)
{
	const char *why = why_untestable(survey, gpu);

	if (why) {
		facts_note(&survey->facts, "%s had no CUDA test, as %s", gpu_device(gpu).name, why);
	} else if (gpu->health.processes.count) {
		gpu->cuda_result = fact_of(CUDA_TEST_NOT_RUN);
		TEXT_COPY(gpu->cuda_trouble, "busy with another process");
	} else if (state_stuck_reader(earlier, STUCK_PROBE_LOAD)) {
		gpu->cuda_result = fact_of(CUDA_TEST_NOT_RUN);
		TEXT_COPY(gpu->cuda_trouble, "a probe's load is still stuck");
	} else {
		*LIST_APPEND(readers) = cuda_test_reader(gpu->pci);
	}
}

void survey_test_cuda(struct survey *survey, const struct setup *setup, struct state *earlier,
		      const struct survey_request *request, struct deadline deadline)
{
	const struct source source = survey_source(survey, setup, earlier);
	struct readers readers = { 0 };

	if (!source_asks_driver(&source) ||
	    check_is_idle(&setup->config, survey->paused.globs, CUDA_CHECK))
		return;
	LIST_EACH (gpu, &survey->facts.gpus) {
		if (gpu->out_of_scope || !fact_is(gpu->health.access, ACCESS_OK) ||
		    !is_due(survey, request, gpu))
			continue;
		add_test(&readers, survey, earlier, gpu);
		if (request->job->stage == JOB_ENDED)
			gpu->tested_after = job_run_of(request->job);
	}
	readers_run(&readers, &source, deadline);

	/* An error counts if it recurs. A wrong answer needs no second one. */
	LIST_EACH (gpu, &survey->facts.gpus) {
		if (fact_is(gpu->cuda_result, CUDA_TEST_ERROR) ||
		    fact_is(gpu->cuda_result, CUDA_TEST_NOT_READY)) {
			facts_note(&survey->facts, "%s had a second CUDA test, after %s",
				   gpu_device(gpu).name, gpu->cuda_trouble);
			gpu->cuda_result = fact_absent();
			*LIST_APPEND(&readers) = cuda_test_reader(gpu->pci);
		}
	}
	if (readers.count)
		deadline_sleep_until(deadline_within(deadline_share(deadline, 50), AGAIN_AFTER_MS));
	readers_run(&readers, &source, deadline);
}
