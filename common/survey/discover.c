#include "survey/discover.h"

#include <string.h>

#include "accel/accel.h"
#include "base/text.h"
#include "nic/nic.h"
#include "read/readers.h"
#include "state/store.h"
#include "survey/log_devices.h"

#define TOPOLOGY_CACHE "topology.json"

/* Why a GPU is none of our business, or NULL. */
static const char *why_set_aside(const struct source *source, const struct gpu *gpu)
{
	if (pci_set_has(&source->config->gpu_ignore, gpu->pci))
		return "gpu.ignore names it";
	if (text_has_word(PASSTHROUGH_DRIVERS, " ", gpu->kernel_driver))
		return "it is reserved for a virtual machine";
	return accel_why_set_aside(source, gpu);
}

static void add_expected(const struct source *source)
{
	struct facts *facts = source->facts;

	inventory_follow_moves(&source->earlier->inventory, facts);
	inventory_add_missing(&source->earlier->inventory, facts);
	facts_order_gpus(facts, true);
	LIST_EACH (gpu, &facts->gpus) {
		const char *why = why_set_aside(source, gpu);

		gpu->set_aside = gpu->out_of_scope = why != NULL;
		if (why)
			facts_note(facts, "%s is not checked, as %s", gpu_device(gpu).name, why);
	}
	log_devices_resolve(source);
}

bool discover_node(const struct source *source, bool wants_devices, struct deadline deadline)
{
	struct readers readers = { 0 };

	read_host(source->root, &source->facts->host);
	state_catch_up(source->earlier, &source->facts->host);
	*LIST_APPEND(&readers) = kmsg_reader();
	if (!wants_devices && !state_is_of_other_machine(source->earlier, source->facts)) {
		readers_run(&readers, source, deadline);
		if (!source->facts->events.count)
			return false;
	}
	accel_add_list_readers(&readers);
	*LIST_APPEND(&readers) = nic_list_reader();
	readers_run(&readers, source, deadline);
	accel_compare_lists(source->facts);

	const bool other_machine = state_is_of_other_machine(source->earlier, source->facts);

	if (other_machine)
		state_change_machine(source->earlier, source->facts);
	add_expected(source);
	return other_machine;
}

/* What the cached placement depends on. */
static json_t *cache_key(const struct facts *facts)
{
	json_t *key =
		must_allocate(json_pack("{sssi}", "boot_id", facts->host.boot_id, "version", 2));

	LIST_EACH (gpu, &facts->gpus)
		if (gpu_is_present(gpu))
			codec_append(key, "gpus", json_string(pci_format(gpu->pci).text));
	LIST_EACH (port, &facts->ports)
		if (!port->missing)
			codec_append(key, "nics",
				     json_sprintf("%s %lld %s", port->nic, (long long)port->number,
						  pci_format(port->pci).text));
	return key;
}

static void write_cache(const struct source *source, json_t *key)
{
	struct facts kept = { .host = { .topology_read = source->facts->host.topology_read,
					.labels_read = true } };

	LIST_EACH (gpu, &source->facts->gpus) {
		if (!gpu_is_present(gpu))
			continue;

		struct gpu *copy = LIST_APPEND(&kept.gpus);

		*copy = (struct gpu){ .pci = gpu->pci,
				      .numa = gpu->numa,
				      .affinity = gpu->affinity,
				      .nics = gpu->nics,
				      .distances = gpu->distances };
		TEXT_COPY(copy->slot, gpu->slot);
	}
	LIST_EACH (port, &source->facts->ports) {
		struct port *copy =
			port->missing ? NULL : facts_add_port(&kept, port->nic, port->number);

		if (!copy)
			continue;
		copy->manages_switches = port->manages_switches;
		TEXT_COPY(copy->serial, port->serial);
		TEXT_COPY(copy->slot, port->slot);
	}
	store_write_facts(source->config->state_dir, TOPOLOGY_CACHE, key, &kept);
	facts_free(&kept);
}

/* The labels come first, as they tell which NICs are not the fabric's. Returns whether all came. */
static bool read_placement(const struct source *source, struct deadline deadline)
{
	const struct facts *facts = source->facts;
	const bool wants_hwloc = facts->gpus.count && fact_true(facts->host.bus_listed);
	struct readers readers = { 0 };

	*LIST_APPEND(&readers) = labels_reader();
	readers_run(&readers, source, deadline_share(deadline, 50));
	if (wants_hwloc) {
		*LIST_APPEND(&readers) = topology_reader();
		readers_run(&readers, source, deadline);
	}
	return facts->host.labels_read && facts->host.topology_read == wants_hwloc;
}

void discover_topology(const struct source *source, bool may_write_cache, struct deadline deadline)
{
	struct facts *facts = source->facts;

	if (!facts->gpus.count && !facts->ports.count)
		return;

	json_t *key = cache_key(facts);
	const bool cached = source_may_cache(source) &&
			    store_read_facts(source->config->state_dir, TOPOLOGY_CACHE, key, facts);

	if (!cached && read_placement(source, deadline) && may_write_cache)
		write_cache(source, key);
	LIST_EACH (port, &facts->ports) {
		port->out_of_scope = fact_true(port->manages_switches);
		if (port->out_of_scope)
			facts_note(facts, "%s is not checked, as it manages the NVSwitches",
				   port->nic);
	}
	json_decref(key);
}
