#include "model/facts_json.h"

static const char *const driver_fault_names[] = { "not_loaded", "mismatch", "failed",
						  "finds_no_gpu", NULL };
static const char *const vendor_names[] = { "nvidia", "amd", NULL };
static const char *const access_names[] = { "ok",          "lost",       "no_handle", "no_power",
					    "needs_reset", "not_listed", "stuck",     NULL };

#define HOST(member, type) FIELD(struct host, member, #member, type)
static const struct field host_fields[] = {
	HOST(boot_id, FIELD_TEXT),
	HOST(uptime_s, FIELD_FACT),
	HOST(taint, FIELD_FACT),
	HOST(bus_listed, FIELD_FACT),
	HOST(procfs_listed, FIELD_FACT),
	HOST(rdma_listed, FIELD_FACT),
	HOST(other_accelerators, FIELD_FACT),
	HOST(topology_read, FIELD_BOOL),
	NAMED_FIELD(struct host, driver_fault, "driver_fault", FIELD_FACT, driver_fault_names),
	HOST(driver_trouble, FIELD_TEXT),
	HOST(driver_version, FIELD_TEXT),
	HOST(driver_gpus, FIELD_FACT),
	HOST(nvml_missing, FIELD_BOOL),
	HOST(log_next, FIELD_FACT),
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
	GPU(kernel_driver, FIELD_TEXT),
	NAMED_FIELD(struct gpu, vendor, "vendor", FIELD_FACT, vendor_names),
	GPU(minor, FIELD_FACT),
	GPU(on_bus, FIELD_FACT),
	GPU(in_procfs, FIELD_FACT),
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
	HEALTH(utilization),
	HEALTH(performance_state),
	{ 0 },
};

#define PORT(member, type) FIELD(struct port, member, #member, type)
static const struct field port_fields[] = {
	PORT(nic, FIELD_TEXT),       PORT(number, FIELD_INTEGER),
	PORT(pci, FIELD_PCI),        PORT(guid, FIELD_TEXT),
	PORT(state, FIELD_FACT),     PORT(physical_state, FIELD_TEXT),
	PORT(rate_mbps, FIELD_FACT), { 0 },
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

#define EVENT(member, type) FIELD(struct log_event, member, #member, type)
static const struct field event_fields[] = {
	EVENT(needs_confirming, FIELD_BOOL),
	EVENT(count, FIELD_INTEGER),
	EVENT(sequence, FIELD_FACT),
	EVENT(time_s, FIELD_FACT),
	{ 0 },
};

static const struct field note_fields[] = {
	FIELD(struct note, text, "text", FIELD_TEXT),
	{ 0 },
};

json_t *facts_to_json(const struct facts *facts)
{
	json_t *document = codec_encode(json_object(), host_fields, &facts->host);

	LIST_EACH (gpu, &facts->gpus)
		codec_append(document, "gpus", codec_encode(json_object(), gpu_fields, gpu));
	LIST_EACH (port, &facts->ports)
		codec_append(document, "ports", codec_encode(json_object(), port_fields, port));
	LIST_EACH (link, &facts->links)
		codec_append(document, "links", codec_encode(json_object(), link_fields, link));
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

static int merge_gpu(void *facts, const json_t *object, struct error *err)
{
	struct gpu key = { 0 };

	if (codec_decode(object, gpu_fields, &key, err) < 0)
		return -1;
	return decode_device(object, gpu_fields, facts_add_gpu(facts, key.pci), err);
}

static int merge_port(void *facts, const json_t *object, struct error *err)
{
	struct port key = { 0 };

	if (codec_decode(object, port_fields, &key, err) < 0)
		return -1;
	return decode_device(object, port_fields, facts_add_port(facts, key.nic, key.number), err);
}

static int merge_link(void *facts, const json_t *object, struct error *err)
{
	struct link key = { 0 };

	if (codec_decode(object, link_fields, &key, err) < 0)
		return -1;
	return decode_device(object, link_fields, facts_add_link(facts, key.pci), err);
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
	if (codec_decode(document, host_fields, &facts->host, err) < 0 ||
	    codec_each(document, "gpus", merge_gpu, facts, err) < 0 ||
	    codec_each(document, "ports", merge_port, facts, err) < 0 ||
	    codec_each(document, "links", merge_link, facts, err) < 0 ||
	    codec_each(document, "events", merge_event, facts, err) < 0)
		return -1;
	return codec_each(document, "notes", merge_note, facts, err);
}
