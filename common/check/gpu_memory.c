/* GPU memory. Correctable and lifetime counts are no fault: healthy GPUs carry thousands. */
#include "check/judge.h"

#define ECC_COUNTER "ecc_uncorrected"

void checks_remember_counters(const struct facts *facts, struct state *state)
{
	LIST_EACH (gpu, &facts->gpus) {
		const struct device device = gpu_device(gpu);

		if (fact_measured(gpu->health.ecc_uncorrected))
			state_set_counter(state, &device, ECC_COUNTER,
					  gpu->health.ecc_uncorrected.value);
	}
}

void check_gpu_ecc(const struct judge *judge, const struct gpu *gpu)
{
	if (!judge_has(judge, gpu->health.ecc_uncorrected, "the ECC counters"))
		return;

	const long long count = gpu->health.ecc_uncorrected.value;
	const struct fact earlier =
		state_counter(judge->evidence->earlier, &judge->device, ECC_COUNTER);

	/* The count starts from zero, and a lower one than before has started from zero again. */
	if (count == 0)
		judge_pass(judge);
	else if (fact_is(earlier, count))
		judge_warn(judge, "ECC count of uncorrectable errors stands at %lld until a reset",
			   count);
	else
		judge_fail(judge, "ECC error, %lld uncorrectable", count);
}

/* Judge two flags of which either is a fault, and which different GPUs support. */
static void judge_flags(const struct judge *judge, struct fact first, const char *first_fault,
			struct fact second, const char *second_fault)
{
	if (fact_true(first) || fact_true(second))
		judge_fail(judge, "%s", fact_true(first) ? first_fault : second_fault);
	else if (judge_has(judge, first, "the row remapping state"))
		judge_pass(judge);
}

void check_gpu_remap_failed(const struct judge *judge, const struct gpu *gpu)
{
	judge_flags(judge, gpu->health.remap_failed, "row remap failed", gpu->health.unrepairable,
		    "memory cannot be repaired");
}

void check_gpu_remap_pending(const struct judge *judge, const struct gpu *gpu)
{
	judge_flags(judge, gpu->health.remap_pending, "row remap pending",
		    gpu->health.repair_pending, "channel or TPC repair pending");
}

void check_gpu_retired_pages(const struct judge *judge, const struct gpu *gpu)
{
	const struct gpu_health *health = &gpu->health;
	const long long limit = judge->evidence->config->retired_pages_limit;

	if (fact_measured(health->retired_pages) && health->retired_pages.value >= limit)
		judge_fail(judge, "retired %lld pages, and the limit is %lld",
			   (long long)health->retired_pages.value, limit);
	else if (fact_true(health->retirement_pending))
		judge_fail(judge, "page retirement pending")->action = ACTION_RESET_GPU;
	else if (judge_has(judge, health->retirement_pending, "the retired pages") &&
		 judge_has(judge, health->retired_pages, "the retired pages"))
		judge_pass(judge);
}

void check_gpu_sram(const struct judge *judge, const struct gpu *gpu)
{
	if (fact_true(gpu->health.sram_threshold))
		judge_fail(judge, "SRAM errors are past the replacement threshold");
	else if (judge_has(judge, gpu->health.sram_threshold, "the SRAM error status"))
		judge_pass(judge);
}
