/* The host's processors and memory. */
#include "base/size.h"
#include "check/judge.h"

/* What the kernel and firmware keep back varies a little between boots, and more from the size
 * that is installed. One DIMM of 32 is 3%. */
#define DRIFT_PERCENT 2
#define KEPT_BACK_PERCENT 5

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
	judge_fail(judge, "is %.1f GiB, expected %.1f", size_kib_in_gib(memory.value),
		   size_kib_in_gib(expected.value));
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
