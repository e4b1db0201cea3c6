/* NICs that have been bad or gone since the boot, which no inventory knows. Like devices are the
 * expectation here. */
#include <string.h>

#include "check/judge.h"
#include "model/routes.h"

struct peers {
	size_t count;
	size_t with_driver;
	size_t with_port;
};

/* Bonded functions of a card share one RDMA device. */
static bool card_has_port(const struct facts *facts, struct pci_address pci)
{
	LIST_EACH (port, &facts->ports)
		if (routes_same_card(port->pci, pci))
			return true;
	return false;
}

static struct peers count_like(const struct facts *facts, const struct adapter *adapter)
{
	struct peers peers = { 0 };

	LIST_EACH (peer, &facts->adapters) {
		if (strcmp(peer->ids, adapter->ids) != 0 || peer->role != adapter->role)
			continue;

		const struct port *port = facts_find_nic(facts, peer->pci);

		peers.count++;
		peers.with_driver += peer->has_driver;
		peers.with_port += port && !port->missing;
	}
	return peers;
}

static bool has_interface(const struct facts *facts, struct pci_address pci)
{
	LIST_EACH (interface, &facts->interfaces)
		if (pci_same(interface->pci, pci))
			return true;
	return false;
}

/* Returns whether it is amiss. A driver that no like card has may be left out on purpose. */
static bool judge_adapter(const struct judge *judge, const struct adapter *adapter)
{
	const struct facts *facts = judge->evidence->facts;
	const struct peers peers = count_like(facts, adapter);
	const bool driverless = !adapter->has_driver && !has_interface(facts, adapter->pci);
	const char *lack = driverless ? "driver" : "RDMA device";

	/* ib.state judges it. */
	if (facts_find_nic(facts, adapter->pci))
		return false;
	if (peers.with_port && (driverless || adapter->role == FABRIC_ROLE_ONLY))
		judge_fail(judge, "has no %s, though %zu of %zu identical NICs work", lack,
			   peers.with_port, peers.count);
	else if (driverless && peers.with_driver)
		judge_warn(judge, "has no driver, though %zu of %zu identical NICs have one",
			   peers.with_driver, peers.count);
	else if (adapter->role == FABRIC_ROLE_ONLY ||
		 (driverless && adapter->role == FABRIC_ROLE_OPTIONAL))
		judge_warn(judge, "is a fabric NIC (%s) with no %s", adapter->ids, lack);
	else if (is_great_majority(peers.with_port, peers.count) &&
		 !card_has_port(facts, adapter->pci))
		judge_warn(judge, "has no RDMA device, though %zu of %zu identical NICs have one",
			   peers.with_port, peers.count);
	else
		return false;
	return true;
}

static size_t count_nics_within(const struct gpu *gpu, enum affinity farthest)
{
	size_t count = 0;

	for (size_t i = 0; i < gpu->distances.count; i++)
		count += gpu->distances.items[i].value.value <= farthest;
	return count;
}

/* The most NICs that the great majority of the GPUs have within this distance. */
static size_t usual_nics_within(const struct facts *facts, enum affinity farthest)
{
	size_t usual = 0;

	LIST_EACH (gpu, &facts->gpus) {
		const size_t own = count_nics_within(gpu, farthest);
		size_t with_as_many = 0;

		LIST_EACH (peer, &facts->gpus)
			with_as_many += count_nics_within(peer, farthest) >= own;
		if (own > usual && is_great_majority(with_as_many, facts->gpus.count))
			usual = own;
	}
	return usual;
}

/* Only a warning: a node may have been built so. */
static void judge_rails(struct judge *judge)
{
	const struct facts *facts = judge->evidence->facts;
	enum affinity farthest = AFFINITY_PIX;

	while (farthest < AFFINITY_PHB && !usual_nics_within(facts, farthest))
		farthest++;

	const size_t usual = usual_nics_within(facts, farthest);

	LIST_EACH (gpu, &facts->gpus) {
		const size_t own = count_nics_within(gpu, farthest);

		judge->device = gpu_device(gpu);
		if (own < usual && gpu->distances.count && !gpu->out_of_scope)
			judge_warn(judge, "has %zu NICs beside it (%s), where its peers have %zu",
				   own, affinity_names[farthest], usual);
	}
}

/* A site that lists its ports in ib.ports has said what it expects. */
void check_ib_devices(const struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;
	const struct facts *facts = evidence->facts;
	struct judge part = *judge;
	bool loss_is_named = false;

	if (!evidence->thorough || !fact_true(facts->host.bus_listed) ||
	    !fact_true(facts->host.rdma_listed))
		return;
	LIST_EACH (port, &facts->ports)
		loss_is_named |= port->missing;
	LIST_EACH (adapter, &facts->adapters) {
		part.device = facts_device(facts, DEVICE_NIC, adapter->pci);
		if (!evidence->config->ib_ports[0])
			loss_is_named |= judge_adapter(&part, adapter);
	}
	if (!loss_is_named && !evidence->config->ib_ports[0])
		judge_rails(&part);
	if (facts->adapters.count)
		judge_pass(judge);
	judge_pass_vanished(judge);
}
