/* The host's processors and memory. */
#include "base/text.h"
#include "check/judge.h"

/* What the kernel and firmware keep back varies a little between boots, and more from the size
 * that is installed. One DIMM of 32 is 3%. */
#define DRIFT_PERCENT 2
#define KEPT_BACK_PERCENT 5

#define KIB_IN_GIB (1024.0 * 1024)

void check_host_cpus(const struct judge *judge)
{
	const struct judge part = judge_for_part(judge, "cpu");
	const struct host *host = &part.evidence->facts->host;
	const struct known_device *known =
		inventory_find(&part.evidence->earlier->inventory, &part.device);
	const struct fact expected = fact_or(
		part.evidence->config->cpus,
		known && known->smt.value == host->smt.value ? known->amount : fact_absent());

	if (!judge_has(&part, host->cpus, "the list of online CPUs"))
		return;
	if (host->cpus.value < expected.value)
		judge_fail(&part, "count is %lld, expected %lld", (long long)host->cpus.value,
			   (long long)expected.value);
	else
		judge_pass(&part);
}

static bool falls_short(struct fact memory, struct fact expected, int percent)
{
	return memory.value < expected.value - expected.value / 100 * percent;
}

static void fail_memory(const struct judge *judge, struct fact memory, struct fact expected)
{
	judge_fail(judge, "is %.1f GiB, expected %.1f", (double)memory.value / KIB_IN_GIB,
		   (double)expected.value / KIB_IN_GIB);
}

void check_host_memory(const struct judge *judge)
{
	const struct judge part = judge_for_part(judge, "memory");
	const struct host *host = &part.evidence->facts->host;
	const struct fact own = host_own_memory(host);
	const struct fact known = inventory_memory(&part.evidence->earlier->inventory, host);
	const struct fact configured = part.evidence->config->memory_kib;

	if (!judge_has(&part, own, "the size of memory"))
		return;
	/* A site's figure may have been taken from MemTotal. */
	if (falls_short(host->memory_kib, configured, KEPT_BACK_PERCENT))
		fail_memory(&part, host->memory_kib, configured);
	else if (falls_short(own, known, DRIFT_PERCENT))
		fail_memory(&part, own, known);
	else
		judge_pass(&part);
}

void check_host_dimms(const struct judge *judge)
{
	judge_has(judge, judge->evidence->facts->host.dimms_listed, "the memory controllers");
	check_log_events(judge);
}

void check_host_mounts(const struct judge *judge)
{
	LIST_EACH (mount, &judge->evidence->facts->mounts) {
		const struct judge part = judge_for_part(judge, mount->name);

		if (!mount->required)
			continue;
		if (fact_is(mount->mounted, false))
			judge_fail(&part, "is not mounted");
		else if (fact_is(mount->answers, false))
			judge_fail(&part, "does not answer: %s", mount->trouble);
		else if (judge_has(&part, mount->mounted, "the list of mounts"))
			judge_pass(&part);
	}
	if (judge->evidence->thorough)
		judge_pass_vanished(judge);
}

/* Never a failure: any user can fill a disk. */
void check_host_free_space(const struct judge *judge)
{
	const struct portion least = judge->evidence->config->free_space;

	LIST_EACH (mount, &judge->evidence->facts->mounts) {
		const struct judge part = judge_for_part(judge, mount->name);
		const int64_t least_kib =
			least.percent ? mount->size_kib.value / 100 * least.amount : least.amount;

		if (!fact_true(mount->size_kib) || fact_is(mount->mounted, false))
			continue;
		if (mount->free_kib.value < least_kib)
			judge_warn(&part, "has %.1f of %.1f GiB free",
				   (double)mount->free_kib.value / KIB_IN_GIB,
				   (double)mount->size_kib.value / KIB_IN_GIB);
		else if (fact_is(mount->free_inodes, 0))
			judge_warn(&part, "has no inodes free");
		else
			judge_pass(&part);
	}
}
