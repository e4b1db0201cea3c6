#include "model/facts_json.h"

static const char *const driver_fault_names[] = { "not_loaded", "mismatch", "failed",
						  "finds_no_gpu", NULL };
static const char *const access_names[] = { "ok",          "lost",       "no_handle", "no_power",
					    "needs_reset", "not_listed", "stuck",     "disabled",
					    "only_errors", NULL };

#define HOST(member, type) FIELD(struct host, member, #member, type)
static const struct field host_fields[] = {
	HOST(boot_id, FIELD_TEXT),
	HOST(machine, FIELD_FACT),
	HOST(uptime_s, FIELD_FACT),
	HOST(taint, FIELD_FACT),
	HOST(cpus, FIELD_FACT),
	HOST(smt, FIELD_FACT),
	HOST(sockets, FIELD_FACT),
	HOST(numa_nodes, FIELD_FACT),
	HOST(cpu_numa_nodes, FIELD_FACT),
	HOST(numa_balancing, FIELD_FACT),
	HOST(memory_kib, FIELD_FACT),
	HOST(cpuless_memory_kib, FIELD_FACT),
	HOST(free_memory_kib, FIELD_FACT),
	HOST(swap_kib, FIELD_FACT),
	FIELD(struct host, load[0], "load_1", FIELD_FACT),
	FIELD(struct host, load[1], "load_5", FIELD_FACT),
	FIELD(struct host, load[2], "load_15", FIELD_FACT),
	HOST(clock_synchronised, FIELD_FACT),
	HOST(interfaces_listed, FIELD_FACT),
	HOST(dimms_listed, FIELD_FACT),
	HOST(labels_read, FIELD_BOOL),
	HOST(gpus_enumerated, FIELD_BOOL),
	HOST(memory_encrypted, FIELD_BOOL),
	HOST(bus_listed, FIELD_FACT),
	HOST(procfs_listed, FIELD_FACT),
	HOST(rdma_listed, FIELD_FACT),
	HOST(other_accelerators, FIELD_FACT),
	HOST(topology_read, FIELD_BOOL),
	NAMED_FIELD(struct host, driver_fault, "driver_fault", FIELD_FACT, driver_fault_names),
	HOST(driver_trouble, FIELD_TEXT),
	HOST(driver_version, FIELD_TEXT),
	HOST(load_software, FIELD_TEXT),
	HOST(driver_gpus, FIELD_FACT),
	HOST(nvml_missing, FIELD_BOOL),
	HOST(nvswitches, FIELD_FACT),
	HOST(fabric_manager, FIELD_FACT),
	HOST(imex, FIELD_FACT),
	HOST(log_next, FIELD_FACT),
	HOST(log_first, FIELD_FACT),
	HOST(log_lost, FIELD_FACT),
	HOST(log_trouble, FIELD_TEXT),
	{ 0 },
};

#define GPU(member, type) FIELD(struct gpu, member, #member, type)
#define HEALTH(member) FIELD(struct gpu, health.member, #member, FIELD_FACT)
static const struct field gpu_fields[] = {
	GPU(pci, FIELD_PCI),
	GPU(model, FIELD_TEXT),
	GPU(uuid, FIELD_TEXT),
	GPU(serial, FIELD_TEXT),
	GPU(slot, FIELD_TEXT),
	GPU(firmware, FIELD_TEXT),
	GPU(compute_capability, FIELD_TEXT),
	GPU(partition, FIELD_TEXT),
	GPU(module, FIELD_FACT),
	GPU(tool_index, FIELD_FACT),
	GPU(cuda_ordinal, FIELD_FACT),
	GPU(narrows_when_idle, FIELD_BOOL),
	GPU(bound, FIELD_FACT),
	GPU(driver_loaded, FIELD_BOOL),
	GPU(iommu_translates, FIELD_FACT),
	GPU(kfd_nodes, FIELD_TALLIES),
	GPU(render_minors, FIELD_TALLIES),
	GPU(gfx_target, FIELD_FACT),
	GPU(named_instances, FIELD_FACT),
	NAMED_FIELD(struct gpu, test_end, "test_end", FIELD_FACT, load_end_names),
	GPU(test_trouble, FIELD_TEXT),
	GPU(tested_formats, FIELD_TEXT),
	GPU(rate_format, FIELD_TEXT),
	GPU(figures, FIELD_TALLIES),
	GPU(route, FIELD_PCI_SET),
	NAMED_FIELD(struct gpu, distances, "distances", FIELD_TALLIES, affinity_names),
	GPU(kernel_driver, FIELD_TEXT),
	NAMED_FIELD(struct gpu, vendor, "vendor", FIELD_FACT, vendor_names),
	GPU(minor, FIELD_FACT),
	GPU(on_bus, FIELD_FACT),
	GPU(in_procfs, FIELD_FACT),
	GPU(started, FIELD_FACT),
	GPU(excluded, FIELD_FACT),
	GPU(mig_instances, FIELD_FACT),
	GPU(answers_on_bus, FIELD_FACT),
	GPU(numa, FIELD_FACT),
	NAMED_FIELD(struct gpu, affinity, "affinity", FIELD_FACT, affinity_names),
	GPU(nics, FIELD_PCI_SET),
	NAMED_FIELD(struct gpu, health.access, "access", FIELD_FACT, access_names),
	FIELD(struct gpu, health.trouble, "trouble", FIELD_TEXT),
	HEALTH(recovery),
	HEALTH(mig),
	HEALTH(ecc_uncorrected),
	HEALTH(remap_pending),
	HEALTH(remap_failed),
	HEALTH(repair_pending),
	HEALTH(unrepairable),
	HEALTH(retired_pages),
	HEALTH(retirement_pending),
	HEALTH(sram_threshold),
	HEALTH(slowdown),
	HEALTH(temperature),
	HEALTH(slowdown_temperature),
	HEALTH(operating_temperature),
	HEALTH(margin),
	HEALTH(slowdown_margin),
	HEALTH(memory_temperature),
	HEALTH(memory_operating_temperature),
	HEALTH(nvlinks),
	HEALTH(fabric_state),
	HEALTH(fabric_error),
	HEALTH(fabric_health),
	HEALTH(fabric_mask),
	HEALTH(utilization),
	HEALTH(memory_utilization),
	HEALTH(performance_state),
	HEALTH(persistence),
	HEALTH(power_limit_w),
	HEALTH(ecc_mode),
	HEALTH(inforom_corrupt),
	HEALTH(compute_mode),
	HEALTH(c2c_links),
	HEALTH(c2c_down),
	HEALTH(resetting),
	FIELD(struct gpu, health.memory_trouble, "memory_trouble", FIELD_TEXT),
	HEALTH(bad_xe_links),
	HEALTH(pending_pages),
	HEALTH(page_limit),
	HEALTH(page_limit_passed),
	HEALTH(xgmi_links),
	HEALTH(xgmi_down),
	HEALTH(xgmi_peers),
	HEALTH(memory_used_mib),
	HEALTH(memory_total_mib),
	HEALTH(ended_processes),
	HEALTH(processes_listed),
	HEALTH(holders_read),
	HEALTH(unowned_mib),
	FIELD(struct gpu, health.processes, "processes", FIELD_TALLIES),
	FIELD(struct gpu, health.counters, "counters", FIELD_TALLIES),
	{ 0 },
};

#define PORT(member, type) FIELD(struct port, member, #member, type)
static const struct field port_fields[] = {
	PORT(nic, FIELD_TEXT),
	PORT(guid, FIELD_TEXT),
	PORT(physical_state, FIELD_TEXT),
	PORT(link_layer, FIELD_TEXT),
	PORT(model, FIELD_TEXT),
	PORT(firmware, FIELD_TEXT),
	PORT(serial, FIELD_TEXT),
	PORT(slot, FIELD_TEXT),
	PORT(number, FIELD_INTEGER),
	PORT(pci, FIELD_PCI),
	PORT(route, FIELD_PCI_SET),
	PORT(state, FIELD_FACT),
	PORT(rate_mbps, FIELD_FACT),
	PORT(mtu, FIELD_FACT),
	PORT(pkeys_read, FIELD_FACT),
	PORT(pkeys, FIELD_TEXT),
	PORT(restarts_in_hour, FIELD_FACT),
	PORT(restarts_in_ten_hours, FIELD_FACT),
	PORT(manages_switches, FIELD_FACT),
	PORT(counters, FIELD_TALLIES),
	{ 0 },
};

#define ADAPTER(member, type) FIELD(struct adapter, member, #member, type)
static const struct field adapter_fields[] = {
	ADAPTER(pci, FIELD_PCI),
	ADAPTER(ids, FIELD_TEXT),
	NAMED_FIELD(struct adapter, role, "role", FIELD_ENUM, fabric_role_names),
	ADAPTER(has_driver, FIELD_BOOL),
	{ 0 },
};

#define INTERFACE(member, type) FIELD(struct interface, member, #member, type)
static const struct field interface_fields[] = {
	INTERFACE(name, FIELD_TEXT),
	INTERFACE(mac, FIELD_TEXT),
	INTERFACE(bond, FIELD_TEXT),
	INTERFACE(members_down, FIELD_TEXT),
	INTERFACE(optics_trouble, FIELD_TEXT),
	INTERFACE(optics_serial, FIELD_TEXT),
	INTERFACE(driver, FIELD_TEXT),
	INTERFACE(driver_version, FIELD_TEXT),
	INTERFACE(firmware, FIELD_TEXT),
	INTERFACE(switch_name, FIELD_TEXT),
	INTERFACE(switch_port, FIELD_TEXT),
	INTERFACE(pci, FIELD_PCI),
	INTERFACE(number, FIELD_INTEGER),
	INTERFACE(is_bond, FIELD_BOOL),
	INTERFACE(is_ipoib, FIELD_BOOL),
	INTERFACE(enabled, FIELD_FACT),
	INTERFACE(carrier, FIELD_FACT),
	INTERFACE(speed_mbps, FIELD_FACT),
	INTERFACE(half_duplex, FIELD_FACT),
	INTERFACE(mtu, FIELD_FACT),
	INTERFACE(members, FIELD_FACT),
	INTERFACE(members_up, FIELD_FACT),
	INTERFACE(optics, FIELD_FACT),
	INTERFACE(counters, FIELD_TALLIES),
	{ 0 },
};

#define CABLE(member, type) FIELD(struct cable, member, #member, type)
static const struct field cable_fields[] = {
	CABLE(ends, FIELD_TEXT),
	CABLE(kind, FIELD_TEXT),
	CABLE(rate_mbps, FIELD_INTEGER),
	{ 0 },
};

/* The rest of a hop is worked out from the routes. */
#define HOP(member, type) FIELD(struct hop, member, #member, type)
static const struct field hop_fields[] = {
	HOP(pci, FIELD_PCI),
	HOP(answers, FIELD_FACT),
	HOP(redirects, FIELD_FACT),
	HOP(counters, FIELD_TALLIES),
	{ 0 },
};

#define DIMM(member, type) FIELD(struct dimm, member, #member, type)
static const struct field dimm_fields[] = {
	DIMM(name, FIELD_TEXT),
	DIMM(label, FIELD_TEXT),
	DIMM(counters, FIELD_TALLIES),
	{ 0 },
};

#define MOUNT(member, type) FIELD(struct mount, member, #member, type)
static const struct field mount_fields[] = {
	MOUNT(name, FIELD_TEXT),
	MOUNT(trouble, FIELD_TEXT),
	MOUNT(required, FIELD_BOOL),
	MOUNT(mounted, FIELD_FACT),
	MOUNT(answers, FIELD_FACT),
	MOUNT(size_kib, FIELD_FACT),
	MOUNT(free_kib, FIELD_FACT),
	MOUNT(free_inodes, FIELD_FACT),
	MOUNT(reserved_kib, FIELD_INTEGER),
	MOUNT(inodes, FIELD_FACT),
	MOUNT(type, FIELD_TEXT),
	MOUNT(source, FIELD_TEXT),
	MOUNT(options, FIELD_TEXT),
	MOUNT(entry_cut, FIELD_BOOL),
	MOUNT(exists, FIELD_FACT),
	MOUNT(traits, FIELD_INTEGER),
	{ 0 },
};

static const char *const lookup_names[] = { "service", "process", "module", NULL };

#define LOOKUP(member, type) FIELD(struct lookup, member, #member, type)
static const struct field lookup_fields[] = {
	NAMED_FIELD(struct lookup, kind, "kind", FIELD_ENUM, lookup_names),
	LOOKUP(name, FIELD_TEXT),
	LOOKUP(found, FIELD_FACT),
	LOOKUP(trouble, FIELD_TEXT),
	{ 0 },
};

#define DETAIL(member, type) FIELD(struct detail, member, #member, type)
static const struct field detail_fields[] = {
	DETAIL(name, FIELD_TEXT),
	DETAIL(value, FIELD_TEXT),
	{ 0 },
};

#define LINK(member, type) FIELD(struct link, member, #member, type)
static const struct field link_fields[] = {
	LINK(pci, FIELD_PCI),
	NAMED_FIELD(struct link, kind, "kind", FIELD_ENUM, device_kind_names),
	LINK(inside_gpu, FIELD_BOOL),
	LINK(serves, FIELD_PCI_SET),
	LINK(width, FIELD_FACT),
	LINK(device_width, FIELD_FACT),
	LINK(port_width, FIELD_FACT),
	LINK(speed_mts, FIELD_FACT),
	LINK(device_speed_mts, FIELD_FACT),
	LINK(port_speed_mts, FIELD_FACT),
	{ 0 },
};

static const char *const holder_names[] = { "other",   "own",        "left",  "killed",
					    "exiting", "unkillable", "ended", NULL };

#define HOLDER(member, type) FIELD(struct holder, member, #member, type)
static const struct field holder_fields[] = {
	HOLDER(gpu, FIELD_PCI),
	HOLDER(pid, FIELD_INTEGER),
	HOLDER(start_ticks, FIELD_INTEGER),
	HOLDER(memory_mib, FIELD_INTEGER),
	NAMED_FIELD(struct holder, kind, "kind", FIELD_ENUM, holder_names),
	HOLDER(name, FIELD_TEXT),
	{ 0 },
};

#define EVENT(member, type) FIELD(struct log_event, member, #member, type)
static const struct field event_fields[] = {
	NAMED_FIELD(struct log_event, blame, "blame", FIELD_ENUM, blame_names),
	EVENT(needs_confirming, FIELD_BOOL),
	EVENT(provokable, FIELD_BOOL),
	EVENT(counter, FIELD_TEXT),
	EVENT(first_time_s, FIELD_FACT),
	EVENT(count, FIELD_INTEGER),
	EVENT(sequence, FIELD_FACT),
	EVENT(time_s, FIELD_FACT),
	{ 0 },
};

static const struct field note_fields[] = {
	FIELD(struct note, text, "text", FIELD_TEXT),
	{ 0 },
};

#define ENCODE_ALL(type, list)           \
	LIST_EACH (record, &facts->list) \
	codec_append(document, #list, codec_encode(json_object(), type##_fields, record))

json_t *facts_to_json(const struct facts *facts)
{
	json_t *document = codec_encode(json_object(), host_fields, &facts->host);

	ENCODE_ALL(gpu, gpus);
	ENCODE_ALL(port, ports);
	ENCODE_ALL(port, ignored_ports);
	ENCODE_ALL(adapter, adapters);
	ENCODE_ALL(interface, interfaces);
	ENCODE_ALL(cable, cables);
	ENCODE_ALL(hop, hops);
	ENCODE_ALL(link, links);
	ENCODE_ALL(dimm, dimms);
	ENCODE_ALL(mount, mounts);
	ENCODE_ALL(lookup, lookups);
	ENCODE_ALL(detail, details);
	ENCODE_ALL(holder, holders);
	disks_encode(document, &facts->disks);
	sel_encode(document, &facts->sel);
	LIST_EACH (event, &facts->events) {
		json_t *object = codec_encode(json_object(), finding_fields, &event->verdict);

		codec_append(document, "events", codec_encode(object, event_fields, event));
	}
	LIST_EACH (note, &facts->notes)
		codec_append(document, "notes", codec_encode(json_object(), note_fields, note));
	return document;
}

static int decode_device(const json_t *object, const struct field *fields, void *device,
			 struct error *err)
{
	if (!device)
		return error_set(err, "more than %d devices of one kind", MOST_DEVICES);
	return codec_decode(object, fields, device, err);
}

/* merge_TYPE: decode an object into `key`, and then over the record that `adder` finds for it. */
#define DEFINE_MERGER(type, adder)                                                      \
	static int merge_##type(void *context, const json_t *object, struct error *err) \
	{                                                                               \
		struct facts *facts = context;                                          \
		struct type key = { 0 };                                                \
                                                                                        \
		if (codec_decode(object, type##_fields, &key, err) < 0)                 \
			return -1;                                                      \
		return decode_device(object, type##_fields, adder, err);                \
	}

DEFINE_MERGER(gpu, facts_add_gpu_like(facts, &key))
DEFINE_MERGER(port, facts_add_port(facts, key.nic, key.number))
DEFINE_MERGER(adapter, LIST_APPEND(&facts->adapters))
DEFINE_MERGER(interface, facts_add_interface(facts, key.name))
DEFINE_MERGER(cable, LIST_APPEND(&facts->cables))
DEFINE_MERGER(holder, LIST_APPEND(&facts->holders))
DEFINE_MERGER(hop, facts_add_hop(facts, key.pci))
DEFINE_MERGER(link, facts_add_link(facts, key.pci))
DEFINE_MERGER(dimm, facts_add_dimm(facts, key.name))
DEFINE_MERGER(mount, facts_add_mount(facts, key.name))
DEFINE_MERGER(lookup, facts_add_lookup(facts, key.kind, key.name))

static int merge_ignored_port(void *context, const json_t *object, struct error *err)
{
	struct facts *facts = context;

	return codec_decode(object, port_fields, LIST_APPEND(&facts->ignored_ports), err);
}

static int merge_detail(void *facts, const json_t *object, struct error *err)
{
	struct detail detail = { "", "" };

	if (codec_decode(object, detail_fields, &detail, err) < 0)
		return -1;
	facts_set_detail(facts, detail.name, detail.value);
	return 0;
}

static int merge_event(void *facts, const json_t *object, struct error *err)
{
	struct log_event event = { 0 };

	if (codec_decode(object, finding_fields, &event.verdict, err) < 0 ||
	    codec_decode(object, event_fields, &event, err) < 0)
		return -1;
	facts_add_event(facts, &event);
	return 0;
}

static int merge_note(void *facts, const json_t *object, struct error *err)
{
	struct note note = { "" };

	if (codec_decode(object, note_fields, &note, err) < 0)
		return -1;
	facts_note(facts, "%s", note.text);
	return 0;
}

int facts_merge_json(struct facts *facts, const json_t *document, struct error *err)
{
	static const struct {
		const char *key;
		int (*merge)(void *facts, const json_t *object, struct error *err);
	} lists[] = {
		{ "gpus", merge_gpu },
		{ "ports", merge_port },
		{ "ignored_ports", merge_ignored_port },
		{ "adapters", merge_adapter },
		{ "interfaces", merge_interface },
		{ "cables", merge_cable },
		{ "hops", merge_hop },
		{ "links", merge_link },
		{ "dimms", merge_dimm },
		{ "mounts", merge_mount },
		{ "lookups", merge_lookup },
		{ "details", merge_detail },
		{ "holders", merge_holder },
		{ "events", merge_event },
		{ "notes", merge_note },
	};

	if (codec_decode(document, host_fields, &facts->host, err) < 0 ||
	    disks_merge(&facts->disks, document, err) < 0 ||
	    sel_merge(&facts->sel, document, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		if (codec_each(document, lists[i].key, lists[i].merge, facts, err) < 0)
			return -1;
	return 0;
}

static void lay_over(void *record, const struct field *fields, const void *upper)
{
	json_t *object = codec_encode(json_object(), fields, upper);
	struct error impossible;

	if (record)
		codec_decode(object, fields, record, &impossible);
	json_decref(object);
}

struct gpu *facts_tell_gpu(struct facts *facts, const struct gpu *told)
{
	struct gpu *gpu = facts_add_gpu_like(facts, told);

	lay_over(gpu, gpu_fields, told);
	return gpu;
}

void facts_keep_health(struct gpu *gpu, const struct gpu *earlier)
{
	const size_t start = offsetof(struct gpu, health);

	for (const struct field *field = gpu_fields; field->key; field++) {
		if (field->type != FIELD_FACT || field->offset < start ||
		    field->offset >= start + sizeof(gpu->health))
			continue;

		struct fact *now = (struct fact *)((char *)gpu + field->offset);
		const struct fact *before = (const void *)((const char *)earlier + field->offset);

		if (!fact_measured(*now))
			*now = fact_or(*before, *now);
	}
}

void facts_tell_port(struct facts *facts, const struct port *told)
{
	lay_over(facts_add_port(facts, told->nic, told->number), port_fields, told);
}

void facts_fill(struct facts *facts, const struct facts *more)
{
	json_t *first = facts_to_json(facts);
	json_t *second = facts_to_json(more);
	struct error why;

	/* These are added up, not laid over each other. */
	json_object_del(first, "events");
	json_object_del(first, "cables");
	json_object_del(first, "ignored_ports");
	json_object_del(first, "adapters");
	json_object_del(first, "holders");
	if (facts_merge_json(facts, second, &why) < 0)
		facts_note(facts, "a tool's output was cut short: %s", why.text);
	facts_merge_json(facts, first, &why);
	json_decref(first);
	json_decref(second);
}
