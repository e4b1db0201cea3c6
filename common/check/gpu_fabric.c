/* The NVSwitch fabric, and the services that it needs. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"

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
static struct finding *fail_for_service(const struct judge *judge, const char *message)
{
	struct finding *finding = judge_fail(judge, "%s", message);

	finding->action = ACTION_CONFIGURE;
	finding->excused = true;
	return finding;
}

void check_gpu_fabric(const struct judge *judge, const struct gpu *gpu)
{
	const struct gpu_health *health = &gpu->health;

	if (!judge_has(judge, health->fabric_state, "the fabric state"))
		return;
	if (health->fabric_state.value != FABRIC_COMPLETED)
		fail_for_service(judge, "fabric not ready, check nvidia-fabricmanager");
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

/* A survey looks for the manager only where there are NVSwitches. Saved text shows it anywhere, and
 * nvidia-smi's table cuts a model's name. */
static bool may_use_nvswitch(const struct evidence *evidence, const struct gpu *gpu)
{
	if (!evidence->saved_text)
		return gpu_wants_driver(gpu) && gpu_answers(gpu);

	const struct platform *platform = platforms_find(evidence->platforms, gpu->model);

	return !gpu->model[0] || strstr(gpu->model, "...") || (platform && platform->nvlink_board);
}

/* GPUs that have joined a fabric go on without its manager, until one is reset. Those from before
 * Hopper start no program without it. GPUs in MIG mode use no NVLink. */
void check_fabric_manager(const struct judge *judge)
{
	const struct facts *facts = judge->evidence->facts;
	const bool shows_no_gpu = judge->evidence->saved_text && !facts->gpus.count;
	bool uses_nvlink = shows_no_gpu;
	bool has_fabric_state = false;

	LIST_EACH (gpu, &facts->gpus) {
		uses_nvlink |=
			!fact_true(gpu->health.mig) && may_use_nvswitch(judge->evidence, gpu);
		has_fabric_state |= gpu->health.fabric_state.state != FACT_ABSENT;
	}
	if (shows_no_gpu && fact_is(facts->host.nvswitches, 0))
		judge_unknown(judge, "nvidia-fabricmanager finds no NVSwitch, and the text does "
				     "not show whether there should be any");
	if (!judge_has(judge, facts->host.fabric_manager, "the list of processes")) {
		if (judge->evidence->thorough && facts->host.fabric_manager.state == FACT_ABSENT)
			judge_pass_if_open(judge);
		return;
	}
	if (facts->host.fabric_manager.value || !uses_nvlink) {
		judge_pass(judge);
		return;
	}

	struct finding *finding = fail_for_service(judge, "nvidia-fabricmanager is not running");

	finding->severity = has_fabric_state ? SEVERITY_DEGRADED : SEVERITY_BROKEN;
	finding->like_reset = false;
}

/* Many sites start IMEX for each job and stop it afterwards, so only a service that has failed
 * counts. What it waits for may be another node's doing. */
void check_gpu_imex(const struct judge *judge)
{
	static const char waiting[] = "INITIALIZING STARTING_AUTH_SERVER WAITING_FOR_PEERS "
				      "WAITING_FOR_RECOVERY INIT_GPU SHUTTING_DOWN";
	const struct facts *facts = judge->evidence->facts;
	const char *state = facts_detail(facts, "services.imex_state");

	if (!judge_has(judge, facts->host.imex, "the list of processes")) {
		if (judge->evidence->thorough && facts->host.imex.state == FACT_ABSENT)
			judge_pass_if_open(judge);
	} else if (!facts->host.imex.value &&
		   strcmp(facts_detail(facts, "services.imex"), "failed") == 0) {
		fail_for_service(judge, "nvidia-imex has failed");
	} else if (!facts->host.imex.value) {
		judge_warn(judge, "nvidia-imex is enabled and configured, but not running");
	} else if (text_has_word(waiting, " ", state)) {
		judge_warn(judge, "nvidia-imex is not ready: %s", state);
	} else {
		judge_pass(judge);
	}
}
