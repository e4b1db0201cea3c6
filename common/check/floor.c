#include "check/floor.h"

#include <string.h>

#include "base/text.h"

#define SHARE_OF_OWN_RUNS 0.8

const char *gpu_why_unfit(const struct gpu *gpu)
{
	if (gpu->set_aside)
		return "is set aside";
	if (gpu->out_of_scope)
		return "has its checks paused or off";
	if (!fact_is(gpu->health.access, ACCESS_OK))
		return "does not answer";
	if (gpu_may_be_divided(gpu))
		return "is divided into instances";
	if (fact_is(gpu->health.compute_mode, COMPUTE_PROHIBITED))
		return "is in the compute mode PROHIBITED";
	if (!gpu_vendor(gpu)->visible_variable)
		return "is of a make that no probe can load";
	if (gpu_vendor(gpu)->visible_by_uuid)
		return gpu->uuid[0] ? NULL : "has no known UUID";
	return gpu->kfd_nodes.count ? NULL : "is not known to ROCm";
}

struct good_sweep sweep_kind(const struct facts *facts, int64_t bytes)
{
	struct good_sweep kind = { .bytes = bytes };

	LIST_EACH (gpu, &facts->gpus) {
		if (gpu_why_unfit(gpu))
			continue;
		if (!kind.gpus++)
			TEXT_COPY(kind.model, gpu->model);
		else if (strcmp(kind.model, gpu->model) != 0)
			TEXT_COPY(kind.model, "mixed");
	}
	return kind;
}

struct sweep_floor sweep_floor(const struct evidence *evidence, const struct good_sweep *kind)
{
	const struct probe_settings *settings = &evidence->config->probe;
	const double platform =
		platforms_floor(evidence->platforms, kind->model, kind->gpus, kind->bytes);
	const double own =
		SHARE_OF_OWN_RUNS * good_sweeps_median(&evidence->earlier->good_sweeps, kind);

	if (fact_measured(settings->sweep_floor_mb_s) && kind->bytes >= settings->sweep_bytes)
		return (struct sweep_floor){ (double)settings->sweep_floor_mb_s.value / 1000,
					     "config" };
	if (own > platform)
		return (struct sweep_floor){ own, "history" };
	return (struct sweep_floor){ platform, platform > 0 ? "platform" : NULL };
}
