/* Settings that slow collectives down. Sites have reasons for each, so they only warn. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"
#include "model/routes.h"

/* Whether `port` is a switch's port that traffic from a GPU to a NIC of that switch enters by. */
static bool lies_between(const struct hop *port, const struct pci_set *from,
			 const struct pci_set *to)
{
	const size_t shared = routes_shared(from, to);

	for (size_t i = shared; shared && i < from->count; i++)
		if (pci_same(from->members[i], port->pci))
			return true;
	return false;
}

static void add_pairs(const struct facts *facts, const struct hop *hop, const struct gpu *gpu,
		      struct pci_set *pairs)
{
	size_t deepest = 0;

	LIST_EACH (port, &facts->ports)
		if (routes_shared(&gpu->route, &port->route) > deepest)
			deepest = routes_shared(&gpu->route, &port->route);
	LIST_EACH (port, &facts->ports) {
		if (routes_shared(&gpu->route, &port->route) == deepest &&
		    (lies_between(hop, &gpu->route, &port->route) ||
		     lies_between(hop, &port->route, &gpu->route))) {
			pci_set_add(pairs, gpu->pci);
			pci_set_add(pairs, port->pci);
		}
	}
}

void check_pci_acs(const struct judge *judge, const struct gpu *gpu)
{
	const struct facts *facts = judge->evidence->facts;
	char ports[MESSAGE_SIZE / 2] = "";
	struct pci_set redirected = { 0 };
	bool measured = false;

	LIST_EACH (hop, &facts->hops) {
		struct pci_set pairs = { 0 };

		if (fact_measured(hop->redirects))
			add_pairs(facts, hop, gpu, &pairs);
		measured |= pairs.count > 0;
		if (pairs.count && fact_true(hop->redirects)) {
			TEXT_APPEND(ports, " %s", pci_format(hop->pci).text);
			redirected = pairs;
		}
	}
	if (redirected.count > 1)
		judge_warn(judge, "reaches %s through the CPU, as ACS redirects at%s",
			   facts_device(facts, DEVICE_NIC, redirected.members[1]).name, ports);
	else if (measured)
		judge_pass(judge);
}

/* A setting is nearly always the same on every GPU, so one finding covers them all. */
static void judge_all_gpus(const struct judge *judge,
			   struct fact (*is_amiss)(const struct gpu *gpu), const char *what,
			   const char *advice)
{
	struct pci_set amiss = { 0 };
	bool measured = false;

	LIST_EACH (gpu, &judge->evidence->facts->gpus) {
		measured |= fact_measured(is_amiss(gpu));
		if (fact_true(is_amiss(gpu)))
			pci_set_add(&amiss, gpu->pci);
	}
	if (amiss.count)
		judge_warn(judge, "%s, %s", what, advice)->affects = amiss;
	else if (measured)
		judge_pass(judge);
}

static struct fact is_translated(const struct gpu *gpu)
{
	return gpu->iommu_translates;
}

void check_pci_iommu(const struct judge *judge)
{
	const struct facts *facts = judge->evidence->facts;

	if (facts->benchmarks.warns_of_iommu)
		judge_warn(judge, "advice from RCCL, and no error: boot with iommu=pt");
	/* A lone GPU has no peer to talk to. */
	if (facts->gpus.count + facts->ports.count > 1)
		judge_all_gpus(judge, is_translated, "the IOMMU translates the GPUs' transfers",
			       "which iommu=pt avoids");
}

static struct fact lacks_persistence(const struct gpu *gpu)
{
	const struct fact persistence = gpu->health.persistence;

	return fact_measured(persistence) ? fact_of(!persistence.value) : fact_absent();
}

void check_gpu_persistence(const struct judge *judge)
{
	judge_all_gpus(judge, lacks_persistence, "persistence mode is off",
		       "so each start takes seconds");
}

void check_host_numa_balancing(const struct judge *judge)
{
	const struct facts *facts = judge->evidence->facts;

	if (facts->benchmarks.warns_of_numa_balancing)
		judge_warn(judge, "advice from RCCL, and no error: set kernel.numa_balancing=0");
	if (!facts->gpus.count || !fact_measured(facts->host.numa_balancing))
		return;
	if (facts->host.numa_balancing.value && !fact_is(facts->host.numa_nodes, 1))
		judge_warn(judge, "NUMA balancing is on, and moves memory under the GPUs; set "
				  "kernel.numa_balancing=0");
	else
		judge_pass(judge);
}
