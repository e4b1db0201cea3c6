#include "accel/amd/kfd.h"

#include <string.h>

#include "base/text.h"
#include "read/attribute.h"

#define KFD "sys/class/kfd/kfd"
#define NODE KFD "/topology/nodes/%s"
#define LINK_XGMI 11

/* The value on the line "KEY VALUE". */
static struct fact property(const char *text, const char *key)
{
	int64_t value = 0;

	for (const char *line = text; line; line = strchr(line, '\n')) {
		const char *rest = text_after(line += *line == '\n', key);

		if (rest && *rest == ' ' && text_leading_integer(rest + 1, &value))
			return fact_of(value);
	}
	return fact_absent();
}

/* A partition's number stands in the function bits, where another real device may be. */
static struct pci_address find_address(const char *properties)
{
	const struct fact location = property(properties, "location_id");

	return (struct pci_address){ .domain = (uint32_t)property(properties, "domain").value,
				     .bus = (uint8_t)(location.value >> 8),
				     .device = (uint8_t)(location.value >> 3 & 0x1f),
				     .known = fact_measured(location) };
}

bool kfd_list_gpus(const struct sysroot *root, struct facts *facts)
{
	const bool bus_known = facts->host.bus_listed.state != FACT_ABSENT || facts->gpus.count;
	struct file_names nodes = { 0 };
	const bool listed = sysroot_list(root, &nodes, KFD "/topology/nodes") == 0;
	int64_t number = 0;
	char text[4096];

	LIST_EACH (node, &nodes) {
		sysroot_read(root, text, sizeof(text), NODE "/properties", node->text);
		if (!fact_true(property(text, "simd_count")) || !find_address(text).known)
			continue;

		struct gpu *gpu = bus_known ? facts_find_gpu(facts, find_address(text))
					    : facts_add_gpu(facts, find_address(text));
		const struct fact tool_index = fact_of(number++);

		if (!gpu)
			continue;
		gpu->vendor = fact_of(VENDOR_AMD);
		gpu->tool_index = fact_or(gpu->tool_index, tool_index);
		gpu->minor = fact_or(gpu->minor, property(text, "drm_render_minor"));
		gpu->gfx_target = property(text, "gfx_target_version");
		tallies_set(&gpu->render_minors, node->text, property(text, "drm_render_minor"));
		tallies_set(&gpu->kfd_nodes, node->text,
			    fact_or(attribute_count(root, NODE "/gpu_id", node->text), fact_of(0)));
	}
	LIST_FREE(&nodes);
	return listed;
}

struct fact kfd_count_peers(const struct sysroot *root, const struct facts *facts,
			    const struct gpu *gpu)
{
	const char *node = gpu->kfd_nodes.items[0].name;
	struct file_names links = { 0 };
	struct pci_set peers = { 0 };
	bool whole =
		gpu->kfd_nodes.count && sysroot_list(root, &links, NODE "/io_links", node) == 0;
	char text[1024];
	char far_node[24];

	LIST_EACH (link, &links) {
		whole &= sysroot_read(root, text, sizeof(text), NODE "/io_links/%s/properties",
				      node, link->text) >= 0;
		TEXT_FORMAT(far_node, "%lld", (long long)property(text, "node_to").value);
		LIST_EACH (peer, &facts->gpus)
			if (fact_is(property(text, "type"), LINK_XGMI) &&
			    !pci_same(peer->pci, gpu->pci) &&
			    fact_measured(tallies_get(&peer->kfd_nodes, far_node)))
				pci_set_add(&peers, peer->pci);
	}
	/* A link to a hidden node cannot be told from one to a CPU. */
	LIST_EACH (peer, &facts->gpus)
		whole &= !fact_is(peer->vendor, VENDOR_AMD) || peer->set_aside ||
			 peer->kfd_nodes.count > 0;
	LIST_FREE(&links);
	return whole ? fact_of((int64_t)peers.count) : fact_absent();
}

struct fact kfd_list_processes(const struct sysroot *root, const struct gpu *gpu,
			       struct tallies *processes)
{
	struct file_names pids = { 0 };
	const struct fact listed = attribute_list(root, &pids, KFD "/proc");

	LIST_EACH (pid, &pids) {
		for (size_t i = 0; i < gpu->kfd_nodes.count; i++) {
			const struct fact bytes =
				attribute_count(root, KFD "/proc/%s/vram_%lld", pid->text,
						(long long)gpu->kfd_nodes.items[i].value.value);

			/* A process has such a file for every GPU that it could use. */
			if (fact_true(bytes))
				tallies_add(processes, pid->text, fact_of(bytes.value >> 20));
		}
	}
	LIST_FREE(&pids);
	return listed.state == FACT_UNREADABLE ? fact_of(false) : listed;
}
