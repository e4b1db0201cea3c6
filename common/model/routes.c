#include "model/routes.h"

static void plan_hop(struct facts *facts, const struct hop *plan, struct pci_address served)
{
	struct hop *hop = facts_add_hop(facts, plan->pci);

	if (!hop)
		return;
	hop->parent = plan->parent;
	hop->kind = plan->kind;
	hop->lower_end |= plan->lower_end;
	hop->in_scope |= plan->in_scope;
	pci_set_add(&hop->serves, served);
}

/* Hops alternate between the upper and the lower end of a link, and a link is read at its lower
 * end: a downstream port's own maximum says nothing of what is plugged into it. */
static void plan_route(struct facts *facts, enum device_kind kind, struct pci_address pci,
		       const struct pci_set *route, bool in_scope)
{
	struct hop plan = { .pci = pci, .kind = kind, .in_scope = in_scope };

	if (!pci.known)
		return;
	if (route->count)
		plan.parent = route->members[route->count - 1];
	/* The functions of a dual-port NIC share the link of the first. */
	if (kind == DEVICE_NIC && route->count && pci.function) {
		plan_hop(facts, &plan, pci);
		plan.pci.function = 0;
	}
	plan.lower_end = true;
	plan_hop(facts, &plan, pci);
	plan.kind = DEVICE_SWITCH;
	for (size_t left = route->count; left > 0; left--) {
		plan.pci = route->members[left - 1];
		plan.parent = left > 1 ? route->members[left - 2] : (struct pci_address){ 0 };
		plan.lower_end = !plan.lower_end;
		plan_hop(facts, &plan, pci);
	}
}

void routes_plan(struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (!gpu->set_aside)
			plan_route(facts, DEVICE_GPU, gpu->pci, &gpu->route,
				   !gpu->out_of_scope && fact_true(gpu->on_bus));
	LIST_EACH (port, &facts->ports)
		plan_route(facts, DEVICE_NIC, port->pci, &port->route,
			   !port->out_of_scope && !port->missing);
}

struct link routes_link_above(const struct hop *hop)
{
	return (struct link){ .pci = hop->pci, .kind = hop->kind, .serves = hop->serves };
}

size_t routes_shared(const struct pci_set *a, const struct pci_set *b)
{
	size_t shared = 0;

	while (shared < a->count && shared < b->count &&
	       pci_same(a->members[shared], b->members[shared]))
		shared++;
	return shared;
}

bool routes_same_card(struct pci_address a, struct pci_address b)
{
	a.function = b.function = 0;
	return pci_same(a, b);
}
