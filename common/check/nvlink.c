/* NVLinks, and their like. Inactive links alone prove nothing: PCIe cards have them by design, so
 * the number of active ones is compared with an expectation. */
#include <string.h>

#include "check/judge.h"

/* Of a cube mesh, a part of the GPUs may be all that there is. None of those has all its links. */
static struct fact most_among_peers(const struct evidence *evidence, const struct gpu *gpu)
{
	struct fact most = fact_absent();

	LIST_EACH (peer, &evidence->facts->gpus)
		if (strcmp(peer->model, gpu->model) == 0)
			most = fact_max(most, peer->health.nvlinks);
	if (!fact_measured(most) || most.value <= gpu->health.nvlinks.value)
		return fact_absent();

	const struct platform *platform = platforms_find(evidence->platforms, gpu->model);

	return platform && platform->nvlink_board && most.value >= platform->mesh_links
		       ? most
		       : fact_absent();
}

/* Without switches, a GPU loses its links to a peer that goes into MIG mode. Unreadable if that may
 * be so of a peer that was not read. */
static struct fact has_peer_in_mig(const struct facts *facts, const struct gpu *gpu)
{
	struct fact found = fact_of(false);

	if (fact_true(facts->host.nvswitches) || gpu->health.fabric_state.state != FACT_ABSENT ||
	    gpu->health.mig.state == FACT_ABSENT)
		return found;
	LIST_EACH (peer, &facts->gpus) {
		if (fact_true(peer->health.mig) || fact_true(peer->mig_instances))
			return fact_of(true);
		if (peer->out_of_scope && !peer->set_aside && gpu_is_present(peer))
			found = fact_unreadable();
	}
	return found;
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

	const struct fact peer_in_mig = has_peer_in_mig(evidence->facts, gpu);
	const struct fact configured = evidence->config->gpu_nvlinks;
	const struct fact own = fact_or(configured, known ? known->nvlinks : fact_absent());
	const struct fact peers = fact_measured(configured) && !fact_true(peer_in_mig)
					  ? fact_absent()
					  : most_among_peers(evidence, gpu);
	const struct fact expected = fact_true(peer_in_mig) ? peers : fact_max(own, peers);
	const bool lacks_links =
		fact_measured(expected) && gpu->health.nvlinks.value < expected.value;

	/* A job's hook leaves that to the health run, which reads every GPU. */
	if (lacks_links && !fact_measured(peer_in_mig))
		return;
	if (lacks_links)
		judge_fail(judge, "NVLink down, %lld of %lld are active",
			   (long long)gpu->health.nvlinks.value, (long long)expected.value);
	else if (!fact_measured(configured) && !fact_true(peer_in_mig) &&
		 is_unlinked_board(evidence, gpu))
		judge_warn(judge, "has no active NVLink, though it sits on an NVLink board");
	else
		judge_pass(judge);
}

/* No source says that every link which the driver counts is wired, so alone it only warns. */
void check_gpu_c2c(const struct judge *judge, const struct gpu *gpu)
{
	const long long active = gpu->health.c2c_links.value;
	struct fact most = fact_absent();

	if (!judge_has(judge, gpu->health.c2c_links, "the state of the C2C links"))
		return;
	LIST_EACH (peer, &judge->evidence->facts->gpus)
		if (strcmp(peer->model, gpu->model) == 0)
			most = fact_max(most, peer->health.c2c_links);
	if (active < most.value)
		judge_fail(judge, "C2C link down, %lld of %lld are active", active,
			   (long long)most.value);
	else if (fact_true(gpu->health.c2c_down))
		judge_warn(judge, "C2C links inactive: %lld",
			   (long long)gpu->health.c2c_down.value);
	else
		judge_pass(judge);
}

void check_gpu_xe_link(const struct judge *judge, const struct gpu *gpu)
{
	if (fact_true(gpu->health.bad_xe_links))
		judge_fail(judge, "Xe Links failed or degraded: %lld",
			   (long long)gpu->health.bad_xe_links.value);
	else if (fact_measured(gpu->health.bad_xe_links))
		judge_pass(judge);
}
