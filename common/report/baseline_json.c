#include "report/baseline_json.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"

#define VERSION_CHARACTERS NAME_CHARACTERS "+~"

/* A value that every device of a kind has, if they agree. One key covers them all, so devices that
 * differ are left to the inventory, which knows each one's own. */
struct consensus {
	struct fact value;
	bool broken;
};

static void vote(struct consensus *consensus, struct fact value)
{
	consensus->broken |= !fact_measured(value) || (fact_measured(consensus->value) &&
						       consensus->value.value != value.value);
	consensus->value = value;
}

static void set_number(json_t *settings, const char *key, int64_t value, int divisor)
{
	char text[32];

	TEXT_FORMAT(text, "%g", (double)value / divisor);
	json_object_set_new(settings, key, json_string(text));
}

static void set_consensus(json_t *settings, const char *key, struct consensus consensus,
			  int divisor)
{
	if (!consensus.broken && fact_true(consensus.value))
		set_number(settings, key, consensus.value.value, divisor);
}

/* Add a word to the value of a key, unless it is there. A character that the config could not hold
 * becomes a wildcard. */
static void add_version(json_t *settings, const char *key, const char *reported)
{
	const char *earlier = json_string_value(json_object_get(settings, key));
	char version[NAME_MAX];
	char text[PATH_MAX];

	TEXT_COPY(version, reported);
	for (char *at = version; *(at += strspn(at, VERSION_CHARACTERS)); at++)
		*at = '?';
	if (!version[0] || (earlier && text_has_word(earlier, " ", version)))
		return;
	TEXT_FORMAT(text, "%s%s%s", earlier ? earlier : "", earlier ? " " : "", version);
	json_object_set_new(settings, key, json_string(text));
}

static void describe_versions(json_t *settings, const struct facts *facts)
{
	add_version(settings, "gpu.driver_version", facts_driver_version(facts));
	LIST_EACH (gpu, &facts->gpus)
		add_version(settings, "gpu.firmware_version", gpu->firmware);
	LIST_EACH (port, &facts->ports)
		if (fact_is(port->state, PORT_ACTIVE))
			add_version(settings, "ib.firmware_version", port->firmware);
}

static void describe_gpus(json_t *settings, const struct facts *facts)
{
	struct consensus nvlinks = { 0 };
	struct consensus power_limit = { 0 };
	struct consensus ecc_mode = { 0 };
	int64_t present = 0;

	LIST_EACH (gpu, &facts->gpus) {
		present += gpu_is_present(gpu);
		if (gpu_wants_driver(gpu) && !fact_true(gpu->health.mig))
			vote(&nvlinks, gpu->health.nvlinks);
		if (gpu_is_present(gpu) && !gpu->out_of_scope) {
			vote(&power_limit, gpu->health.power_limit_w);
			vote(&ecc_mode, gpu->health.ecc_mode);
		}
	}
	set_number(settings, "gpu.count", present, 1);
	set_consensus(settings, "gpu.nvlink", nvlinks, 1);
	set_consensus(settings, "gpu.power_limit", power_limit, 1);
	if (!ecc_mode.broken && fact_measured(ecc_mode.value))
		json_object_set_new(settings, "gpu.ecc_mode",
				    json_string(ecc_mode.value.value ? "on" : "off"));
}

/* An idle GPU's link says nothing of its speed under load, unless it is at its best already. */
static struct fact settled_speed(const struct link *link)
{
	const bool at_best = fact_is(link->device_speed_mts, link->speed_mts.value) ||
			     fact_is(link->port_speed_mts, link->speed_mts.value);

	return link->kind == DEVICE_NIC || at_best ? link->speed_mts : fact_absent();
}

static void describe_links(json_t *settings, const struct facts *facts, enum device_kind kind,
			   const char *width_key, const char *speed_key)
{
	struct consensus width = { 0 };
	struct consensus speed = { 0 };

	LIST_EACH (link, &facts->links) {
		const struct gpu *gpu = facts_find_gpu(facts, link->pci);

		if (link->kind == kind && !(gpu && gpu_vendor(gpu)->has_internal_link)) {
			vote(&width, gpu && gpu->narrows_when_idle ? fact_absent() : link->width);
			vote(&speed, settled_speed(link));
		}
	}
	set_consensus(settings, width_key, width, 1);
	set_consensus(settings, speed_key, speed, 1000);
}

static void describe_ports(json_t *settings, const struct facts *facts)
{
	struct fact fastest = fact_absent();
	char names[PATH_MAX] = "";
	char key[sizeof("ib.rate.") + DEVICE_NAME_SIZE];

	LIST_EACH (port, &facts->ports) {
		if (fact_is(port->state, PORT_ACTIVE)) {
			TEXT_APPEND(names, "%s%s", names[0] ? " " : "", port_device(port).name);
			fastest = fact_max(fastest, port->rate_mbps);
		}
	}
	if (names[0])
		json_object_set_new(settings, "ib.ports", json_string(names));
	if (fact_true(fastest))
		set_number(settings, "ib.rate", fastest.value, 1000);
	LIST_EACH (port, &facts->ports) {
		if (fact_true(port->rate_mbps) && port->rate_mbps.value < fastest.value) {
			TEXT_FORMAT(key, "ib.rate.%s", port_device(port).name);
			set_number(settings, key, port->rate_mbps.value, 1000);
		}
	}
}

/* The default partition says nothing, and ports in different ones need keys of their own. */
static void describe_pkeys(json_t *settings, const struct facts *facts)
{
	const char *shared = NULL;
	bool agree = true;

	LIST_EACH (port, &facts->ports) {
		if (!fact_true(port->pkeys_read))
			continue;
		agree &= !shared || strcmp(shared, port->pkeys) == 0;
		shared = port->pkeys;
	}
	if (agree && shared && shared[0] && !text_matches_glob("0x[7f]fff", shared))
		json_object_set_new(settings, "ib.pkey", json_string(shared));
}

static void describe_setup(json_t *settings, const struct facts *facts)
{
	const struct host *host = &facts->host;
	const struct fact drives = disks_count_nvme(&facts->disks);
	char swap[32];

	if (fact_true(drives))
		set_number(settings, "host.nvme_count", drives.value, 1);
	if (fact_true(host->cpu_numa_nodes))
		set_number(settings, "host.numa_nodes", host->cpu_numa_nodes.value, 1);
	TEXT_FORMAT(swap, "%lldM", (long long)(host->swap_kib.value + 512) / 1024);
	if (fact_measured(host->swap_kib))
		json_object_set_new(settings, "host.swap",
				    json_string(host->swap_kib.value >= 512 ? swap : "0"));
	if (fact_true(host->clock_synchronised))
		json_object_set_new(settings, "host.clock_sync", json_string("yes"));
}

static void describe_host(json_t *settings, const struct facts *facts)
{
	char names[PATH_MAX] = "";
	char text[sizeof("eth.speed.") + DEVICE_NAME_SIZE];

	LIST_EACH (interface, &facts->interfaces)
		if (fact_true(interface->carrier) && !interface->is_ipoib)
			TEXT_APPEND(names, "%s%s", names[0] ? " " : "", interface->name);
	if (names[0])
		json_object_set_new(settings, "eth.ports", json_string(names));
	LIST_EACH (interface, &facts->interfaces) {
		TEXT_FORMAT(text, "eth.speed.%s", interface->name);
		if (interface->speed_mbps.value >= 1000)
			set_number(settings, text, interface->speed_mbps.value, 1000);
	}
	if (fact_measured(facts->host.cpus))
		set_number(settings, "host.cpus", facts->host.cpus.value, 1);
	TEXT_FORMAT(text, "%lldG", (long long)host_own_memory(&facts->host).value >> 20);
	if (host_own_memory(&facts->host).value >> 20)
		json_object_set_new(settings, "host.memory", json_string(text));
}

json_t *baseline_to_json(const struct facts *facts)
{
	json_t *settings = must_allocate(json_object());

	describe_gpus(settings, facts);
	describe_links(settings, facts, DEVICE_GPU, "pci.gpu_width", "pci.gpu_speed");
	describe_links(settings, facts, DEVICE_NIC, "pci.nic_width", "pci.nic_speed");
	describe_ports(settings, facts);
	describe_pkeys(settings, facts);
	describe_host(settings, facts);
	describe_setup(settings, facts);
	describe_versions(settings, facts);
	return settings;
}
