/* Cards that leave the bus together have most likely lost the switch or root port above them. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"
#include "model/routes.h"

struct suspicion {
	struct pci_set devices;
	size_t cards;
	enum severity severity;
	bool any_offence;
};

static void add_symptom(struct suspicion *suspicion, const struct hop *bridge,
			const struct finding *symptom)
{
	const struct pci_address pci = symptom->device.pci;
	bool new_card = true;

	if (symptom->status != STATUS_FAIL || !symptom->on_bus ||
	    !pci_set_has(&bridge->serves, pci))
		return;
	for (size_t i = 0; i < suspicion->devices.count; i++)
		new_card &= !routes_same_card(suspicion->devices.members[i], pci);
	suspicion->cards += new_card;
	pci_set_add(&suspicion->devices, pci);
	suspicion->any_offence |= !symptom->excused;
	if (symptom->severity > suspicion->severity)
		suspicion->severity = symptom->severity;
}

static struct suspicion suspect_in(const struct judge *judge, const struct hop *bridge,
				   uint64_t boot)
{
	const uint64_t present = host_boot_bit(&judge->evidence->facts->host);
	struct suspicion suspicion = { .cards = 0 };

	LIST_EACH (finding, judge->findings)
		if ((finding->boots ? finding->boots : present) & boot)
			add_symptom(&suspicion, bridge, finding);
	LIST_EACH (fault, &judge->evidence->earlier->faults)
		if (!fault->dormant && (fault->finding.event ||
					!findings_worst_like(judge->findings, &fault->finding)))
			add_symptom(&suspicion, bridge, &fault->finding);
	return suspicion;
}

/* Cards that failed in different boots did not fail together. */
static struct suspicion suspect(const struct judge *judge, const struct hop *bridge)
{
	struct suspicion most = { .cards = 0 };

	for (int64_t boot = 0; boot <= judge->evidence->facts->host.log_reboots && boot < 64;
	     boot++) {
		const struct suspicion suspicion = suspect_in(judge, bridge, (uint64_t)1 << boot);

		if (suspicion.cards >= most.cards)
			most = suspicion;
	}
	return most;
}

/* The lowest bridge that all the failures under one root port have in common. */
static bool is_to_blame(const struct judge *judge, const struct hop *bridge, size_t cards)
{
	const struct facts *facts = judge->evidence->facts;
	const struct hop *above = bridge;

	LIST_EACH (below, &facts->hops)
		if (pci_same(below->parent, bridge->pci) && suspect(judge, below).cards == cards)
			return false;
	for (size_t depth = 0;
	     depth < PCI_SET_CAPACITY && (above = facts_find_hop(facts, above->parent)); depth++)
		if (suspect(judge, above).cards > cards)
			return false;
	return true;
}

static void blame(const struct judge *judge, const struct hop *bridge,
		  const struct suspicion *suspicion)
{
	char names[MESSAGE_SIZE * 3 / 4] = "";

	for (size_t i = 0; i < suspicion->devices.count; i++)
		TEXT_APPEND(names, " %s",
			    facts_device(judge->evidence->facts, DEVICE_PCI,
					 suspicion->devices.members[i])
				    .name);

	struct finding *finding = judge_fail(judge, "suspect:%s fail together behind %s", names,
					     bridge->parent.known ? "it" : "this root port");

	finding->severity = suspicion->severity;
	finding->excused = !suspicion->any_offence;
	finding->affects = suspicion->devices;
}

void checks_correlate(const struct evidence *evidence, struct findings *findings)
{
	struct judge judge = { evidence, check_find(SWITCH_CHECK), .findings = findings };

	LIST_EACH (bridge, &evidence->facts->hops) {
		if (bridge->kind != DEVICE_SWITCH || bridge->serves.count < 2)
			continue;

		const struct suspicion suspicion = suspect(&judge, bridge);

		judge.device = facts_device(evidence->facts, DEVICE_SWITCH, bridge->pci);
		if (suspicion.cards > 1 && is_to_blame(&judge, bridge, suspicion.cards))
			blame(&judge, bridge, &suspicion);
		else
			judge_pass(&judge);
	}
	if (evidence->whole_node && fact_true(evidence->facts->host.bus_listed))
		judge_pass_vanished(&judge);
	checks_apply_controls(evidence, findings);
}
