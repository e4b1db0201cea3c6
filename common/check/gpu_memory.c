/* GPU memory. Correctable and lifetime counts are no fault: healthy GPUs carry thousands. */
#include "check/judge.h"

#define ECC_COUNTER "ecc_uncorrected"

void remember_gpu_ecc(const struct facts *facts, struct state *state)
{
	LIST_EACH (gpu, &facts->gpus)
		if (fact_measured(gpu->health.ecc_uncorrected))
			state_set_counter(state,
					  &(struct counter){ gpu_device(gpu), ECC_COUNTER,
							     gpu->health.ecc_uncorrected.value });
}

void check_gpu_ecc(const struct judge *judge, const struct gpu *gpu)
{
	if (!judge_has(judge, gpu->health.ecc_uncorrected, "the ECC counters"))
		return;

	const long long count = gpu->health.ecc_uncorrected.value;
	const struct counter *earlier =
		state_counter(judge->evidence->earlier, &judge->device, ECC_COUNTER);

	/* The count starts from zero, and a lower one than before has started from zero again. */
	if (count == 0)
		judge_pass(judge);
	else if (earlier && earlier->value == count)
		judge_warn(judge, "ECC count of uncorrectable errors stays at %lld until a reset",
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
	else if (second.state == FACT_UNREADABLE && first.state != FACT_UNREADABLE)
		judge_unknown(judge, "cannot read the memory's repair state");
	else if (judge_has(judge, first, "the row remapping state"))
		judge_pass(judge);
}

void check_gpu_remap_failed(const struct judge *judge, const struct gpu *gpu)
{
	if (gpu->health.memory_trouble[0]) {
		judge_fail(judge, "memory health is %s", gpu->health.memory_trouble);
		return;
	}
	judge_flags(judge, gpu->health.remap_failed,
		    gpu_vendor(gpu)->retires_pages_live ? "has a bad page that cannot be retired"
							: "row remap failed",
		    gpu->health.unrepairable, "memory cannot be repaired");
}

void check_gpu_remap_pending(const struct judge *judge, const struct gpu *gpu)
{
	judge_flags(judge, gpu->health.remap_pending, "row remap pending",
		    gpu->health.repair_pending, "channel or TPC repair pending");
}

/* AMD's driver retires pages as it runs, and has a limit of its own for each GPU. */
static void judge_amd_pages(const struct judge *judge, const struct gpu_health *health)
{
	const long long pages = health->retired_pages.value;

	if (fact_true(health->page_limit) && pages >= health->page_limit.value)
		judge_fail(judge, "retired %lld pages, and the limit is %lld", pages,
			   (long long)health->page_limit.value);
	else if (fact_true(health->page_limit_passed))
		judge_fail(judge, "retired more pages than its limit");
	else if (fact_true(health->pending_pages))
		judge_warn(judge, "has bad pages waiting to be retired: %lld",
			   (long long)health->pending_pages.value);
	else if (judge_has(judge, fact_or(health->page_limit_passed, health->retired_pages),
			   "the bad pages"))
		judge_pass(judge);
}

void check_gpu_retired_pages(const struct judge *judge, const struct gpu *gpu)
{
	const struct gpu_health *health = &gpu->health;
	const long long limit = judge->evidence->config->retired_pages_limit;

	if (gpu_vendor(gpu)->retires_pages_live)
		judge_amd_pages(judge, health);
	else if (fact_measured(health->retired_pages) && health->retired_pages.value >= limit)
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
