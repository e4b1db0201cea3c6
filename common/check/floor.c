#include "check/floor.h"

#include <string.h>

#include "base/text.h"

#define SHARE_OF_OWN_RUNS 0.8

const char *gpu_why_unfit(const struct gpu *gpu)
{
	if (gpu->set_aside)
		return "is excluded from the checks";
	if (gpu->out_of_scope)
		return "has its checks paused or off";
	if (!fact_is(gpu->health.access, ACCESS_OK))
		return "does not answer";
	if (gpu_may_be_divided(gpu))
		return "is divided into instances";
	if (fact_is(gpu->health.compute_mode, COMPUTE_PROHIBITED))
		return "is in the compute mode PROHIBITED";
	if (!gpu_vendor(gpu)->visible_variable)
		return "is from a vendor that no load test supports";
	if (gpu_vendor(gpu)->visible_by_uuid)
		return gpu->uuid[0] ? NULL : "has no known UUID";
	return gpu->kfd_nodes.count ? NULL : "is not known to ROCm";
}

struct good_sweep sweep_kind(const struct facts *facts, int64_t bytes)
{
	struct good_sweep kind = { NCCL_TESTS_ENGINE, .bytes = bytes };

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

static bool is_of(const struct good_sweep *kind, const char *engine)
{
	return strcmp(kind->engine, engine) == 0;
}

void sweep_kind_set_engine(struct good_sweep *kind, const char *engine, bool over_network,
			   const struct facts *facts, const char *version)
{
	TEXT_FORMAT(kind->engine, "%s%s", engine, over_network ? " over the network" : "");
	if (is_of(kind, NCCL_TESTS_ENGINE))
		return;
	TEXT_COPY(kind->software, facts->host.load_software);
	TEXT_COPY(kind->library, version);
}

static struct fact configured_floor(const struct config *config, const struct good_sweep *kind)
{
	if (is_of(kind, NCCL_TESTS_ENGINE))
		return config->probe.sweep_floor_mb_s;
	if (is_of(kind, NCCL_ENGINE))
		return config->probe.nccl_floor_mb_s;
	return is_of(kind, BUILTIN_ENGINE) ? config->probe.builtin_floor_mb_s : fact_absent();
}

bool sweep_is_sites_own(const struct evidence *evidence, const struct good_sweep *kind,
			const struct measurement *measured)
{
	return is_of(kind, NCCL_TESTS_ENGINE) ||
	       (measured->end == LOAD_OK &&
		fact_measured(configured_floor(evidence->config, kind)));
}

/* The platforms' floors are figures of nccl-tests. */
struct sweep_floor sweep_floor(const struct evidence *evidence, const struct good_sweep *kind)
{
	const struct fact configured = configured_floor(evidence->config, kind);
	const double platform =
		is_of(kind, NCCL_TESTS_ENGINE)
			? platforms_floor(evidence->platforms, kind->model, kind->gpus, kind->bytes)
			: 0;
	const double own =
		SHARE_OF_OWN_RUNS * good_sweeps_median(&evidence->earlier->good_sweeps, kind);

	if (fact_measured(configured) && kind->bytes >= evidence->config->probe.sweep_bytes)
		return (struct sweep_floor){ (double)configured.value / 1000, "config" };
	if (own > platform)
		return (struct sweep_floor){ own, "history" };
	return (struct sweep_floor){ platform, platform > 0 ? "platform" : NULL };
}
