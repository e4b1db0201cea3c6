#include "enforce/probe_plan.h"

#include "check/floor.h"
#include "load/builtin/driver.h"

static int require_gpus(const struct probe_plan *plan, size_t least, const struct config *config,
			const char *check, struct error *err)
{
	if (config_check_mode(config, check) == CHECK_OFF)
		return error_set(err, "check.%s is off", check);
	if (plan->gpus < least)
		return error_set(err, "it needs %s that can be loaded",
				 least > 1 ? "two GPUs" : "a GPU");
	return 0;
}

void probe_plan_make(struct probe_plan *plan, const struct setup *setup, struct facts *facts)
{
	const struct config *config = &setup->config;
	struct source source = setup->source;
	struct gpu *gpus[MOST_DEVICES] = { NULL };

	*plan = (struct probe_plan){ .site = config->script_probes.count &&
					     config_check_mode(config, SITE_PROBE_CHECK) !=
						     CHECK_OFF };
	source.facts = facts;
	LIST_EACH (gpu, &facts->gpus)
		if (!gpu_why_unfit(gpu) && plan->gpus < MOST_DEVICES)
			gpus[plan->gpus++] = gpu;
	plan->gpu_test = require_gpus(plan, 1, config, GPU_TEST_CHECK, &plan->no_gpu_test) == 0 &&
			 driver_find(&source, gpus[0], &plan->no_gpu_test) == 0;
	if (require_gpus(plan, 2, config, SWEEP_CHECK, &plan->no_sweep) == 0)
		plan->sweep = all_reduce_choose(&(struct load_request){ &source, gpus, plan->gpus,
									config->probe.sweep_bytes },
						&plan->no_sweep);
}

int probe_plan_require_free_gpus(const struct facts *facts, struct error *err)
{
	LIST_EACH (gpu, &facts->gpus) {
		const struct gpu_health *health = &gpu->health;

		if (!gpu->set_aside && health->processes.count)
			return error_set(err, "process %s is on %s",
					 health->processes.items[0].name, gpu_device(gpu).name);
		if (!gpu_why_unfit(gpu) && fact_is(health->processes_listed, false))
			return error_set(err, "the processes on %s cannot be listed",
					 gpu_device(gpu).name);
	}
	return 0;
}

bool probe_plan_is_feasible(const struct setup *setup, struct facts *facts,
			    const struct slurm_node *node)
{
	struct probe_plan plan;
	struct error ignored;

	if (node->without_jobs && probe_plan_require_free_gpus(facts, &ignored) < 0)
		return false;
	probe_plan_make(&plan, setup, facts);
	return plan.gpu_test || plan.sweep || plan.site;
}
