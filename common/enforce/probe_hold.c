#include "enforce/probe_hold.h"

#include <errno.h>
#include <unistd.h>

#include "enforce/drain_limit.h"
#include "report/reason.h"
#include "state/probe_lock.h"

int probe_hold_release(const struct slurm *slurm, struct error *err)
{
	struct slurm_node node;

	if (slurm_read_node_exactly(slurm, &node, err) < 0)
		return -1;
	if (!node.probing || node.down || node.in_transition || node.reboot_pending)
		return 0;
	if (slurm_undrain(slurm, err) < 0)
		return -1;
	if (!node.without_jobs)
		slurm_await_ping(slurm);
	return 1;
}

int probe_hold_release_abandoned(const struct slurm *slurm, struct error *err)
{
	const int lock_fd = probe_lock_try(slurm->config->state_dir, err);

	if (lock_fd < 0)
		return err->code == EBUSY ? 0 : -1;

	const int rc = probe_hold_release(slurm, err);

	close(lock_fd);
	return rc;
}

static int keep_to_limit(const struct slurm *slurm, bool held, struct error *err)
{
	struct drain_count count;

	if ((held ? drain_limit_count_after(slurm, DRAINS_PROBING, &count, err)
		  : drain_limit_await_turn(slurm, DRAINS_PROBING, NULL, &count, err)) < 0)
		return -1;
	if (count.may_go)
		return 0;
	if (count.census.ahead < count.limit)
		return error_set(err, "its turn under probe.at_once did not come in time");
	return error_set(err, "probe.at_once is %lld, and %lld other nodes are being probed",
			 (long long)count.limit, (long long)count.census.ahead);
}

static int require_idle(const struct slurm *slurm, bool held, struct error *err)
{
	struct slurm_node node;

	if (slurm_read_node_exactly(slurm, &node, err) < 0)
		return -1;
	if (!node.without_jobs)
		return error_set(err, "Slurm has just started a job on it");
	if (!slurm_node_in_service(&node) || node.reboot_pending || (held && !node.probing))
		return error_set(err, "its state in Slurm has just changed");
	return 0;
}

int probe_hold_take(const struct slurm *slurm, const char *probe, bool within_limit,
		    struct error *err)
{
	struct error ignored;

	/* A drain replaces any other's reason, so look as late as can be. */
	if ((within_limit && keep_to_limit(slurm, false, err) < 0) ||
	    require_idle(slurm, false, err) < 0)
		return -1;
	if (slurm_drain(slurm, reason_for_probe(probe).text, err) == 0 &&
	    require_idle(slurm, true, err) == 0 &&
	    (!within_limit || keep_to_limit(slurm, true, err) == 0))
		return 0;
	probe_hold_release(slurm, &ignored);
	return -1;
}
