/* What only AMD's GPUs have. Their error counts and heat go through the common checks. */
#include <string.h>
#include <strings.h>

#include "check/judge.h"

static bool is_sound(const struct gpu *gpu)
{
	return gpu_is_present(gpu) && !fact_is(gpu->bound, false);
}

static void judge_xgmi(const struct judge *judge, const char *what, struct fact now,
		       struct fact expected)
{
	if (fact_measured(now) && fact_measured(expected) && now.value < expected.value)
		judge_fail(judge, "XGMI down, %lld of %lld %s", (long long)now.value,
			   (long long)expected.value, what);
	else if (fact_measured(now))
		judge_pass(judge);
}

/* Cards are bridged in groups of any size, so only the GPUs of one board are compared. */
void check_gpu_xgmi(const struct judge *judge, const struct gpu *gpu)
{
	const struct evidence *evidence = judge->evidence;
	const struct known_device *known =
		inventory_find(&evidence->earlier->inventory, &judge->device);
	struct fact links = known ? known->xgmi_links : fact_absent();
	struct fact peers = known ? known->xgmi_peers : fact_absent();

	if (!fact_measured(gpu->health.xgmi_links) && !fact_measured(gpu->health.xgmi_peers))
		return;

	const bool on_board = platforms_is_board(evidence->platforms, gpu->model);

	LIST_EACH (peer, &evidence->facts->gpus) {
		/* Every GPU has then lost a link, and none of them is at fault. */
		if (gpu_vendor(peer) == gpu_vendor(gpu) && !is_sound(peer))
			return;
		if (on_board && strcmp(peer->model, gpu->model) == 0) {
			links = fact_max(links, peer->health.xgmi_links);
			peers = fact_max(peers, peer->health.xgmi_peers);
		}
	}
	if (fact_true(gpu->health.xgmi_down) && gpu->health.xgmi_links.value >= links.value)
		judge_warn(judge, "XGMI links down: %lld", (long long)gpu->health.xgmi_down.value);
	else if (fact_measured(gpu->health.xgmi_links))
		judge_xgmi(judge, "links are up", gpu->health.xgmi_links, links);
	else
		judge_xgmi(judge, "GPUs are linked to it", gpu->health.xgmi_peers, peers);
}

void check_gpu_partition(const struct judge *judge, const struct gpu *gpu)
{
	const char *wanted = judge->evidence->config->gpu_partition;
	size_t alike = 0;
	size_t unlike = 0;

	if (!gpu->partition[0])
		return;
	LIST_EACH (peer, &judge->evidence->facts->gpus) {
		alike += strcmp(peer->partition, gpu->partition) == 0;
		unlike += peer->partition[0] && strcmp(peer->partition, gpu->partition) != 0;
	}
	/* Either may leave out the memory mode. */
	if (wanted[0] &&
	    strncasecmp(gpu->partition, wanted, strnlen(wanted, strlen(gpu->partition))) != 0)
		judge_fail(judge, "partitioned as %s, expected %s", gpu->partition, wanted);
	else if (!wanted[0] && unlike >= alike)
		judge_warn(judge, "partitioned as %s, unlike %zu of the other GPUs", gpu->partition,
			   unlike);
	else
		judge_pass(judge);
}
