#include "enforce/fleet_drain.h"

#include "enforce/drain_limit.h"

int fleet_drain(const struct slurm *slurm, const struct finding *lead, size_t others,
		struct reason *reason, struct error *err)
{
	const struct reason_marks marks = { .degraded = true,
					    .awaited = reason_awaiting(lead->check) };
	struct drain_count count;
	struct slurm_node node;

	*reason = reason_mark(reason_format(lead, others).text, marks);
	if (slurm->config->mode == MODE_OBSERVE)
		return error_set(err, "the mode is observe");
	if (config_check_mode(slurm->config, lead->check) != CHECK_ON)
		return error_set(err, "the config has %s warn only or off", lead->check);
	if (drain_limit_count_before(slurm, DRAINS_DEGRADED, &count, err) < 0 ||
	    slurm_read_node_exactly(slurm, &node, err) < 0)
		return -1;
	if (!slurm_node_in_service(&node) || node.reboot_pending)
		return error_set(err, "it is out of service already, or about to reboot");
	if (count.ahead >= count.limit)
		return error_set(
			err, "drain.limit is %lld, and %lld other nodes are drained as degraded",
			(long long)count.limit, (long long)count.ahead);
	return slurm_drain(slurm, reason->text, err);
}
