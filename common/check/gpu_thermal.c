/* Heat and power. The software limits are normal under load, and the power cap shows even idle. */
#include "check/judge.h"

void check_gpu_slowdown(const struct judge *judge, const struct gpu *gpu)
{
	if (!judge_has(judge, gpu->health.slowdown, "the clock event reasons"))
		return;
	if (gpu->health.slowdown.value & SLOWDOWN_POWER_BRAKE)
		judge_fail(judge, "slowed by the hardware power brake");
	else if (gpu->health.slowdown.value & SLOWDOWN_THERMAL)
		judge_fail(judge, "slowed by hardware thermal protection");
	else if (gpu->health.slowdown.value & SLOWDOWN_HARDWARE)
		judge_fail(judge, "slowed by the hardware");
	else if (gpu->health.slowdown.value & SLOWDOWN_WARM)
		judge_warn(judge, "slowed by its firmware, to stay cool");
	else
		judge_pass(judge);
}

/* Some GPUs give 0 for a limit that they do not have. */
static bool is_limit(struct fact limit)
{
	return fact_measured(limit) && limit.value > 0;
}

static bool above(struct fact temperature, struct fact limit)
{
	return fact_measured(temperature) && is_limit(limit) && temperature.value > limit.value;
}

void check_gpu_temperature(const struct judge *judge, const struct gpu *gpu)
{
	const struct gpu_health *health = &gpu->health;
	const struct fact site_limit = judge->evidence->config->gpu_temperature;
	const bool has_limit = is_limit(health->slowdown_temperature);
	const bool has_margin =
		fact_measured(health->margin) && fact_measured(health->slowdown_margin);

	if (!judge_has(judge, health->temperature, "the temperature"))
		return;

	const long long now = health->temperature.value;

	if (fact_measured(site_limit) && now >= site_limit.value)
		judge_fail(judge, "hot at %lld C, and gpu.temperature is %lld", now,
			   (long long)site_limit.value);
	else if (has_limit && now >= health->slowdown_temperature.value)
		judge_fail(judge, "hot at %lld C, slows down at %lld C", now,
			   (long long)health->slowdown_temperature.value);
	else if (has_margin && health->margin.value <= health->slowdown_margin.value)
		judge_fail(judge,
			   "hot at %lld C, T.Limit margin is %lld C and slows down at %lld C", now,
			   (long long)health->margin.value,
			   (long long)health->slowdown_margin.value);
	else if (above(health->temperature, health->operating_temperature) ||
		 (has_margin && health->margin.value < 0))
		judge_warn(judge, "hot at %lld C, above its operating limit", now);
	else if (above(health->memory_temperature, health->memory_operating_temperature))
		judge_warn(judge, "memory hot at %lld C, above its operating limit of %lld C",
			   (long long)health->memory_temperature.value,
			   (long long)health->memory_operating_temperature.value);
	else if (has_limit || has_margin || fact_measured(site_limit))
		judge_pass(judge);
	else
		judge_has(judge, health->slowdown_temperature, "the temperature limit");
}
