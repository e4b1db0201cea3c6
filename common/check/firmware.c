/* Firmware that differs from that of a device's peers, or is damaged. */
#include <string.h>

#include "check/judge.h"

/* The odd ones out are named, and on a tie all of them. */
static void judge_firmware(const struct judge *judge, const char *firmware, size_t alike,
			   size_t unlike, const char *other)
{
	if (unlike >= alike)
		judge_warn(judge, "has firmware %s, and others of its kind have %s", firmware,
			   other);
	else
		judge_pass(judge);
}

void check_gpu_firmware(const struct judge *judge, const struct gpu *gpu)
{
	const char *other = "";
	size_t alike = 0;
	size_t unlike = 0;

	if (fact_true(gpu->health.inforom_corrupt))
		judge_warn(judge, "has a corrupt InfoROM");
	if (!gpu->firmware[0])
		return;
	LIST_EACH (peer, &judge->evidence->facts->gpus) {
		const bool same = strcmp(peer->firmware, gpu->firmware) == 0;

		if (!peer->firmware[0] || strcmp(peer->model, gpu->model) != 0)
			continue;
		*(same ? &alike : &unlike) += 1;
		other = same ? other : peer->firmware;
	}
	judge_firmware(judge, gpu->firmware, alike, unlike, other);
}

void check_ib_firmware(const struct judge *judge, const struct port *port)
{
	const char *other = "";
	size_t alike = 0;
	size_t unlike = 0;

	if (!port->firmware[0] || port->number != 1)
		return;
	LIST_EACH (peer, &judge->evidence->facts->ports) {
		const bool same = strcmp(peer->firmware, port->firmware) == 0;

		if (!peer->firmware[0] || peer->number != 1 ||
		    strcmp(peer->model, port->model) != 0 ||
		    strcmp(peer->link_layer, port->link_layer) != 0 ||
		    fact_true(peer->manages_switches))
			continue;
		*(same ? &alike : &unlike) += 1;
		other = same ? other : peer->firmware;
	}
	judge_firmware(judge, port->firmware, alike, unlike, other);
}
