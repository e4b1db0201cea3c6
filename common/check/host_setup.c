/* How the config says that the host is set up. Without its key, each check is skipped. */
#include <string.h>

#include "base/size.h"
#include "check/judge.h"

static void judge_lookup(const struct judge *judge, const struct lookup *lookup)
{
	if (lookup->found.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot be checked: %s", lookup->trouble);
	else if (lookup->found.value)
		judge_pass(judge);
	else if (lookup->kind == REQUIRE_SERVICE)
		judge_fail(judge, "service is not active: %s", lookup->trouble);
	else
		judge_fail(judge, lookup->kind == REQUIRE_MODULE ? "kernel module is not loaded"
								 : "process is not running");
}

static void judge_lookups(const struct judge *judge, enum requirement_kind kind)
{
	const struct requirements *all = &judge->evidence->config->required[kind];

	LIST_EACH (required, all) {
		const struct judge part = judge_for_part(judge, required->name);

		LIST_EACH (lookup, &judge->evidence->facts->lookups)
			if (lookup->kind == kind && strcmp(lookup->name, required->name) == 0 &&
			    requirement_is_first(all, required))
				judge_lookup(&part, lookup);
	}
	if (judge->evidence->thorough)
		judge_pass_vanished(judge);
}

void check_host_services(const struct judge *judge)
{
	judge_lookups(judge, REQUIRE_SERVICE);
}

void check_host_processes(const struct judge *judge)
{
	judge_lookups(judge, REQUIRE_PROCESS);
}

void check_host_modules(const struct judge *judge)
{
	judge_lookups(judge, REQUIRE_MODULE);
}

void check_host_nvme_count(const struct judge *judge)
{
	const struct judge part = judge_for_part(judge, "nvme");
	const struct fact expected = judge->evidence->config->nvme_count;
	const struct fact count = disks_count_nvme(&judge->evidence->facts->disks);

	if (!judge_has_expected(&part, fact_measured(expected), count, "the NVMe controllers"))
		return;
	if (count.value < expected.value)
		judge_fail(&part, "disk count is %lld, expected %lld", (long long)count.value,
			   (long long)expected.value);
	else
		judge_pass(&part);
}

void check_host_numa_nodes(const struct judge *judge)
{
	const struct judge part = judge_for_part(judge, "numa");
	const struct fact expected = judge->evidence->config->numa_nodes;
	const struct fact count = judge->evidence->facts->host.cpu_numa_nodes;

	if (!judge_has_expected(&part, fact_measured(expected), count, "the NUMA nodes"))
		return;
	if (count.value != expected.value)
		judge_fail(&part, "node count is %lld, expected %lld", (long long)count.value,
			   (long long)expected.value);
	else
		judge_pass(&part);
}

void check_host_swap(const struct judge *judge)
{
	const struct judge part = judge_for_part(judge, "swap");
	const struct size_range *expected = &judge->evidence->config->swap;
	const struct fact size = judge->evidence->facts->host.swap_kib;

	if (!judge_has_expected(&part, fact_measured(expected->most_kib), size, "the size of swap"))
		return;
	if (size.value < expected->least_kib.value)
		judge_fail(&part, "is %s, expected at least %s", size_format(size.value * KIB).text,
			   size_format(expected->least_kib.value * KIB).text);
	else if (size.value > expected->most_kib.value)
		judge_fail(&part, "is %s, expected at most %s", size_format(size.value * KIB).text,
			   size_format(expected->most_kib.value * KIB).text);
	else
		judge_pass(&part);
}

void check_host_free_memory(const struct judge *judge)
{
	const struct judge part = judge_for_part(judge, "memory");
	const struct fact least = judge->evidence->config->free_memory_kib;
	const struct fact available = judge->evidence->facts->host.free_memory_kib;

	if (!judge_has_expected(&part, fact_measured(least), available, "the free memory"))
		return;
	if (available.value < least.value)
		judge_fail(&part, "has %s free, expected at least %s",
			   size_format(available.value * KIB).text,
			   size_format(least.value * KIB).text);
	else
		judge_pass(&part);
}

void check_host_load(const struct judge *judge)
{
	static const int minutes[LOAD_AVERAGES] = { 1, 5, 15 };
	const struct judge part = judge_for_part(judge, "load");
	const struct portion *limits = judge->evidence->config->load;
	const struct host *host = &judge->evidence->facts->host;
	bool is_set = false;

	for (size_t i = 0; i < LOAD_AVERAGES; i++)
		is_set |= limits[i].amount > 0;
	if (!judge_has_expected(&part, is_set, host->load[0], "the load average"))
		return;
	for (size_t i = 0; i < LOAD_AVERAGES; i++) {
		const int64_t most = limits[i].percent ? limits[i].amount * host->cpus.value / 100
						       : limits[i].amount;

		if (limits[i].percent && !judge_has(&part, host->cpus, "the list of online CPUs"))
			return;
		if (most && host->load[i].value > most) {
			judge_fail(&part, "is %.2f over %d min, expected at most %g",
				   (double)host->load[i].value / 1000, minutes[i],
				   (double)most / 1000);
			return;
		}
	}
	judge_pass(&part);
}

void check_host_clock_sync(const struct judge *judge)
{
	const struct judge part = judge_for_part(judge, "clock");
	const struct fact synchronised = judge->evidence->facts->host.clock_synchronised;

	if (!judge_has_expected(&part, judge->evidence->config->clock_sync, synchronised,
				"the state of the clock"))
		return;
	if (synchronised.value)
		judge_pass(&part);
	else
		judge_fail(&part, "is not synchronised");
}
