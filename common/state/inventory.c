#include "state/inventory.h"

#include <string.h>

#include "base/text.h"

struct devices {
	LIST_OF(struct device);
};

static struct known_device *find(const struct inventory *inventory, const struct device *device,
				 bool link)
{
	LIST_EACH (known, inventory)
		if (known->link == link && (link ? pci_same(known->device.pci, device->pci)
						 : device_same_place(&known->device, device)))
			return known;
	return NULL;
}

const struct known_device *inventory_find(const struct inventory *inventory,
					  const struct device *device)
{
	return find(inventory, device, false);
}

const struct known_device *inventory_find_link(const struct inventory *inventory,
					       struct pci_address pci)
{
	return find(inventory, &(struct device){ .pci = pci }, true);
}

struct fact inventory_memory(const struct inventory *inventory, const struct host *host)
{
	const struct device memory = host_device("memory");
	const struct known_device *known = find(inventory, &memory, false);

	return known && (known->own_memory || host->cpuless_memory_kib.state == FACT_ABSENT)
		       ? known->amount
		       : fact_absent();
}

size_t inventory_count(const struct inventory *inventory, enum device_kind kind)
{
	size_t count = 0;

	LIST_EACH (known, inventory)
		count += !known->link && known->device.kind == kind;
	return count;
}

static void list_present(struct devices *present, const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (gpu_is_present(gpu))
			*LIST_APPEND(present) = gpu_device(gpu);
	LIST_EACH (port, &facts->ports)
		if (!port->missing)
			*LIST_APPEND(present) = port_device(port);
	LIST_EACH (interface, &facts->interfaces)
		*LIST_APPEND(present) = interface_device(interface);
}

/* The one device that is this part. Virtual machines repeat made-up ids, which prove nothing. */
static const struct device *find_part(const struct devices *present, const struct device *device)
{
	const struct device *found = NULL;

	LIST_EACH (candidate, present) {
		if (device_same_part(candidate, device) && found)
			return NULL;
		if (device_same_part(candidate, device))
			found = candidate;
	}
	return found;
}

static bool place_is_filled(const struct devices *present, const struct device *device)
{
	LIST_EACH (candidate, present)
		if (device_same_place(candidate, device))
			return true;
	return false;
}

/* Whether a part that the inventory knows from elsewhere now sits in the place of `known`. */
static bool displaced(const struct inventory *inventory, const struct known_device *known,
		      const struct devices *present)
{
	LIST_EACH (other, inventory)
		if (other != known && !other->link &&
		    device_same_place(&other->device, &known->device) &&
		    find_part(present, &other->device) && !find_part(present, &known->device))
			return true;
	return false;
}

/* A device of the same kind in a place that the inventory does not know. */
static const struct device *find_newcomer(const struct inventory *inventory,
					  const struct devices *present, const struct device *like)
{
	LIST_EACH (candidate, present)
		if (candidate->kind == like->kind && candidate->port == like->port &&
		    !inventory_find(inventory, candidate) && !device_same_part(candidate, like))
			return candidate;
	return NULL;
}

static bool move_to(struct known_device *known, const struct device *now)
{
	if (!now || device_same_place(now, &known->device))
		return false;
	known->device = *now;
	known->nics.count = known->route.count = 0;
	return true;
}

void inventory_follow_moves(struct inventory *inventory, const struct facts *facts)
{
	struct devices present = { 0 };
	bool moved = false;

	list_present(&present, facts);
	LIST_EACH (known, inventory)
		if (!known->link)
			moved |= move_to(known, find_part(&present, &known->device));
	LIST_EACH (known, inventory) {
		if (known->link)
			continue;
		/* Its address has gone to another device, so it can only be counted, not named. */
		if (displaced(inventory, known, &present))
			known->device.pci.known = false;
		/* A NIC that was never up is no newcomer, though the inventory lacks it too. */
		if (known->device.kind == DEVICE_GPU && !place_is_filled(&present, &known->device))
			moved |= move_to(known, find_newcomer(inventory, &present, &known->device));
	}
	LIST_REMOVE_IF(known, inventory, moved && known->link);
	LIST_FREE(&present);
}

static bool has_part(const struct devices *present, const struct device *device)
{
	LIST_EACH (candidate, present)
		if (device_same_part(candidate, device))
			return true;
	return false;
}

bool inventory_sees_part(const struct facts *facts, const struct device *device)
{
	struct devices present = { 0 };

	list_present(&present, facts);

	const bool seen = has_part(&present, device);

	LIST_FREE(&present);
	return seen;
}

/* Without its driver a device shows no id, and may well be the one that we know. */
static bool shows_ids(const struct devices *present, enum device_kind kind)
{
	LIST_EACH (candidate, present)
		if (candidate->kind == kind && candidate->part[0])
			return true;
	return false;
}

bool inventory_is_all_replaced(const struct inventory *inventory, const struct facts *facts)
{
	struct devices present = { 0 };
	size_t known_parts = 0;
	size_t replaced = 0;

	list_present(&present, facts);
	LIST_EACH (known, inventory) {
		const struct device *device = &known->device;

		if (known->link || !device->part[0] ||
		    (device->kind != DEVICE_GPU && device->kind != DEVICE_NIC))
			continue;
		known_parts++;
		replaced += shows_ids(&present, device->kind) && !has_part(&present, device);
	}
	LIST_FREE(&present);
	return known_parts > 1 && replaced == known_parts;
}

static void add_missing_gpu(const struct known_device *known, struct facts *facts)
{
	struct gpu *gpu = known->device.pci.known ? facts_add_gpu(facts, known->device.pci) : NULL;

	if (!gpu || fact_true(gpu->on_bus))
		return;
	gpu->on_bus = fact_of(false);
	gpu->route = known->route;
	gpu->minor = fact_or(gpu->minor, known->minor);
	gpu->vendor = fact_or(gpu->vendor, known->vendor);
	if (!gpu->uuid[0])
		TEXT_COPY(gpu->uuid, known->device.part);
}

/* Earlier releases learned such ports. The first plane of a device shares the place of its port. */
static bool is_ignored_port(const struct known_device *known, const struct facts *facts)
{
	bool ignored = false;

	LIST_EACH (port, &facts->ignored_ports) {
		const struct device device = port_device(port);

		ignored |= !known->link && device_same_place(&device, &known->device);
	}
	LIST_EACH (port, &facts->ports)
		ignored &= !pci_same(port->pci, known->device.pci) ||
			   port->number != known->device.port;
	return ignored;
}

static void add_missing_port(const struct known_device *known, struct facts *facts)
{
	LIST_EACH (port, &facts->ports) {
		const struct device device = port_device(port);

		if (device_same_place(&device, &known->device))
			return;
	}

	struct port *port = LIST_APPEND(&facts->ports);

	*port = (struct port){ .pci = known->device.pci,
			       .number = known->device.port,
			       .route = known->route,
			       .missing = true };
	TEXT_COPY(port->nic, known->device.name);
	port->nic[strcspn(port->nic, ":")] = '\0';
}

void inventory_add_missing(const struct inventory *inventory, struct facts *facts)
{
	LIST_EACH (known, inventory) {
		if (!known->link && known->device.kind == DEVICE_GPU &&
		    fact_true(facts->host.bus_listed))
			add_missing_gpu(known, facts);
		if (!known->link && known->device.kind == DEVICE_NIC &&
		    fact_true(facts->host.rdma_listed) && !is_ignored_port(known, facts))
			add_missing_port(known, facts);
	}
}

static struct known_device *learn(struct inventory *inventory, struct device device, bool link)
{
	struct known_device *known = find(inventory, &device, link);

	if (!known)
		known = LIST_APPEND(inventory);
	device_recall_labels(&device, &known->device);
	if (!device.part[0])
		TEXT_COPY(device.part, known->device.part);
	known->device = device;
	known->link = link;
	return known;
}

static void learn_interfaces(struct inventory *inventory, const struct facts *facts)
{
	LIST_EACH (interface, &facts->interfaces) {
		if (!fact_true(interface->carrier) || fact_true(interface->half_duplex))
			continue;

		struct known_device *known = learn(inventory, interface_device(interface), false);

		known->rate_mbps = fact_max(known->rate_mbps, interface->speed_mbps);
		known->mtu = fact_max(known->mtu, interface->mtu);
		known->amount = fact_max(known->amount, interface->members_up);
	}
}

static void learn_host(struct inventory *inventory, const struct host *host)
{
	if (fact_measured(host->cpus)) {
		struct known_device *known = learn(inventory, host_device("cpu"), false);

		/* Switching SMT is the admin's doing, and loses no processor. */
		known->amount = known->smt.value == host->smt.value
					? fact_max(known->amount, host->cpus)
					: host->cpus;
		known->smt = host->smt;
	}
	if (fact_measured(host_own_memory(host))) {
		const struct fact before = inventory_memory(inventory, host);
		struct known_device *known = learn(inventory, host_device("memory"), false);

		known->amount = fact_max(before, host_own_memory(host));
		known->own_memory |= fact_measured(host->cpuless_memory_kib);
	}
}

static bool is_dropped_mount(const struct known_device *known, const struct facts *facts)
{
	bool dropped = known->device.kind == DEVICE_HOST && known->device.name[0] == '/';

	LIST_EACH (mount, &facts->mounts)
		dropped &= !mount->required || strcmp(mount->name, known->device.name) != 0;
	return dropped;
}

static void learn_mounts(struct inventory *inventory, const struct facts *facts)
{
	LIST_REMOVE_IF(known, inventory, is_dropped_mount(known, facts));
	LIST_EACH (mount, &facts->mounts) {
		if (!mount->required || !fact_true(mount->mounted) ||
		    fact_is(mount->answers, false))
			continue;

		struct known_device *known = learn(inventory, host_device(mount->name), false);

		known->amount = fact_of(!mount->meant_read_only && (fact_true(known->amount) ||
								    mount_has_option(mount, "rw")));
	}
}

void inventory_learn(struct inventory *inventory, const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus) {
		if (!fact_true(gpu->on_bus))
			continue;

		struct known_device *known = learn(inventory, gpu_device(gpu), false);

		known->minor = fact_or(gpu->minor, known->minor);
		known->nvlinks = fact_max(known->nvlinks, gpu->health.nvlinks);
		known->xgmi_links = fact_max(known->xgmi_links, gpu->health.xgmi_links);
		known->xgmi_peers = fact_max(known->xgmi_peers, gpu->health.xgmi_peers);
		known->was_read |= gpu_answers(gpu);
		known->vendor = gpu->vendor;
		known->route = gpu->route;
		if (gpu->nics.count)
			known->nics = gpu->nics;
	}
	LIST_EACH (port, &facts->ports) {
		if (!fact_is(port->state, PORT_ACTIVE))
			continue;

		struct known_device *known = learn(inventory, port_device(port), false);

		known->rate_mbps = fact_max(known->rate_mbps, port->rate_mbps);
		known->route = port->route;
	}
	LIST_REMOVE_IF(known, inventory, is_ignored_port(known, facts));
	learn_interfaces(inventory, facts);
	learn_host(inventory, &facts->host);
	learn_mounts(inventory, facts);
	LIST_EACH (link, &facts->links) {
		struct known_device *known =
			learn(inventory, facts_device(facts, link->kind, link->pci), true);

		known->width = fact_max(known->width, link->width);
		known->speed_mts = fact_max(known->speed_mts, link->speed_mts);
	}
}

struct device inventory_forget(struct inventory *inventory, const char *name)
{
	struct pci_address pci = { 0 };
	struct device found = { 0 };

	pci_parse(name, &pci);
	LIST_EACH (known, inventory) {
		/* Every switch goes by one name, so only its address picks it out. */
		const bool named = !known->link && strcmp(known->device.name, name) == 0;

		if (named || pci_same(known->device.pci, pci))
			found = known->device;
	}
	LIST_REMOVE_IF(
		known, inventory,
		device_same_place(&known->device, &found) ||
			((known->link || pci.known ||
			  (found.kind == DEVICE_NIC && known->device.kind == DEVICE_INTERFACE)) &&
			 pci_same(known->device.pci, found.pci)));
	return found;
}
