/* NVLinks and the NVSwitch fabric. Inactive links alone prove nothing: PCIe cards have them by
 * design, so the number of active ones is compared with an expectation. */
#include <string.h>

#include "check/judge.h"

static struct fact most_among_peers(const struct evidence *evidence, const struct gpu *gpu)
{
	struct fact most = fact_absent();

	LIST_EACH (peer, &evidence->facts->gpus)
		if (strcmp(peer->model, gpu->model) == 0)
			most = fact_max(most, peer->health.nvlinks);
	if (!fact_measured(most) || most.value <= gpu->health.nvlinks.value)
		return fact_absent();
	return platforms_is_board(evidence->platforms, gpu->model) ? most : fact_absent();
}

/* A virtual machine may be given GPUs of a board without their links. */
static bool is_unlinked_board(const struct evidence *evidence, const struct gpu *gpu)
{
	if (gpu->health.nvlinks.value || evidence->facts->gpus.count < 2)
		return false;
	return platforms_is_board(evidence->platforms, gpu->model);
}

void check_gpu_nvlink(const struct judge *judge, const struct gpu *gpu)
{
	const struct evidence *evidence = judge->evidence;
	const struct known_device *known =
		inventory_find(&evidence->earlier->inventory, &judge->device);

	/* MIG turns NVLink off. */
	if (fact_true(gpu->health.mig)) {
		judge_pass_if_open(judge);
		return;
	}
	if (!judge_has(judge, gpu->health.nvlinks, "the NVLink state"))
		return;

	const struct fact expected = fact_or(
		evidence->config->gpu_nvlinks,
		fact_max(known ? known->nvlinks : fact_absent(), most_among_peers(evidence, gpu)));

	if (fact_measured(expected) && gpu->health.nvlinks.value < expected.value)
		judge_fail(judge, "NVLink down, %lld of %lld are active",
			   (long long)gpu->health.nvlinks.value, (long long)expected.value);
	else if (!fact_measured(evidence->config->gpu_nvlinks) && is_unlinked_board(evidence, gpu))
		judge_warn(judge, "has no active NVLink, though it sits on an NVLink board");
	else
		judge_pass(judge);
}

/* Drivers before 580 give the mask without a summary. Returns whether it showed anything. */
static bool judge_fabric_mask(const struct judge *judge, struct fact mask)
{
	static const struct {
		enum fabric_condition field;
		bool fails;
		const char *text;
	} conditions[] = {
		{ FABRIC_ROUTE_UNHEALTHY, true, "fabric has an unhealthy route" },
		{ FABRIC_ACCESS_TIMED_OUT, true, "fabric is recovering from an access timeout" },
		{ FABRIC_BANDWIDTH_DEGRADED, true, "fabric bandwidth is degraded" },
		{ FABRIC_ROUTE_RECOVERING, false, "fabric is recovering a route" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++) {
		if ((mask.value >> conditions[i].field & 3) != 1)
			continue;
		if (conditions[i].fails)
			judge_fail(judge, "%s", conditions[i].text)->severity = SEVERITY_DEGRADED;
		else
			judge_warn(judge, "%s", conditions[i].text);
		return true;
	}
	return false;
}

/* A service that has stopped is no fault of the hardware. */
static void judge_fabric_not_ready(const struct judge *judge)
{
	struct finding *finding = judge_fail(judge, "fabric not ready, check nvidia-fabricmanager");

	finding->action = ACTION_CONFIGURE;
	finding->excused = true;
}

void check_gpu_fabric(const struct judge *judge, const struct gpu *gpu)
{
	const struct gpu_health *health = &gpu->health;

	if (!judge_has(judge, health->fabric_state, "the fabric state"))
		return;
	if (health->fabric_state.value != FABRIC_COMPLETED)
		judge_fabric_not_ready(judge);
	else if (fact_true(health->fabric_error))
		judge_fail(judge, "fabric registration failed")->action = ACTION_REBOOT;
	else if (fact_is(health->fabric_health, FABRIC_UNHEALTHY))
		judge_fail(judge, "fabric unhealthy")->severity = SEVERITY_DEGRADED;
	else if (fact_is(health->fabric_health, FABRIC_LIMITED))
		judge_warn(judge, "fabric has limited capacity");
	else if (!fact_measured(health->fabric_health) &&
		 judge_fabric_mask(judge, health->fabric_mask))
		return;
	else if (health->fabric_error.state == FACT_UNREADABLE ||
		 fact_or(health->fabric_health, health->fabric_mask).state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot read the fabric status");
	else
		judge_pass(judge);
}
