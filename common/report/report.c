#include "report/report.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "report/baseline_json.h"
#include "report/benchmarks_json.h"
#include "report/inventory_json.h"
#include "report/public_json.h"

int report_check_status(const struct report *report, const char *check)
{
	int worst = -1;

	LIST_EACH (finding, report->findings)
		if (strcmp(finding->check, check) == 0 && (int)finding->status > worst)
			worst = (int)finding->status;
	return worst;
}

static bool bears_on(const struct finding *finding, const struct gpu *gpu)
{
	const struct device device = gpu_device(gpu);

	if (device_same_place(&finding->device, &device))
		return true;
	/* A pass elsewhere does not show that this GPU was looked at. */
	return finding->status != STATUS_OK &&
	       (pci_set_has(&finding->affects, gpu->pci) ||
		(finding->device.kind != DEVICE_GPU && !finding->affects.count &&
		 text_after(finding->check, "gpu.")));
}

const char *report_gpu_status(const struct report *report, const struct gpu *gpu)
{
	const bool was_read = gpu->health.access.state != FACT_ABSENT;
	int worst = -1;

	LIST_EACH (finding, report->findings)
		if (bears_on(finding, gpu) && (was_read || finding->status != STATUS_OK) &&
		    (int)finding->status > worst)
			worst = (int)finding->status;
	return worst < 0 ? "skipped" : status_names[worst];
}

/* These tables are the public JSON: keys may be added, but never changed or taken away. */
const struct field public_finding_fields[] = {
	FIELD(struct finding, check, "check", FIELD_TEXT),
	NAMED_FIELD(struct finding, status, "status", FIELD_ENUM, status_names),
	FIELD(struct finding, device.name, "device", FIELD_TEXT),
	FIELD(struct finding, device.pci, "pci", FIELD_PCI),
	LABEL_FIELDS(struct finding, device),
	FIELD(struct finding, message, "message", FIELD_TEXT),
	NAMED_FIELD(struct finding, action, "action", FIELD_ENUM, action_names),
	FIELD(struct finding, affects, "affects", FIELD_PCI_SET),
	{ 0 },
};

static const struct field public_gpu_fields[] = {
	FIELD(struct gpu, index, "index", FIELD_FACT),
	FIELD(struct gpu, minor, "minor", FIELD_FACT),
	FIELD(struct gpu, pci, "pci", FIELD_PCI),
	FIELD(struct gpu, model, "model", FIELD_TEXT),
	FIELD(struct gpu, uuid, "uuid", FIELD_TEXT),
	FIELD(struct gpu, serial, "serial", FIELD_TEXT),
	FIELD(struct gpu, health.temperature, "temperature_c", FIELD_FACT),
	FIELD(struct gpu, health.nvlinks, "nvlinks", FIELD_FACT),
	FIELD(struct gpu, slot, "slot", FIELD_TEXT),
	FIELD(struct gpu, module, "module", FIELD_FACT),
	FIELD(struct gpu, firmware, "firmware", FIELD_TEXT),
	FIELD(struct gpu, compute_capability, "compute_capability", FIELD_TEXT),
	FIELD(struct gpu, partition, "partition", FIELD_TEXT),
	FIELD(struct gpu, gres_index, "gres_index", FIELD_FACT),
	FIELD(struct gpu, tool_index, "smi_index", FIELD_FACT),
	FIELD(struct gpu, cuda_ordinal, "cuda_ordinal", FIELD_FACT),
	FIELD(struct gpu, health.memory_used_mib, "memory_used_mib", FIELD_FACT),
	FIELD(struct gpu, health.memory_total_mib, "memory_total_mib", FIELD_FACT),
	FIELD(struct gpu, health.xgmi_links, "xgmi_links", FIELD_FACT),
	FIELD(struct gpu, health.xgmi_peers, "xgmi_peers", FIELD_FACT),
	FIELD(struct gpu, health.counters, "counters", FIELD_TALLIES),
	NAMED_FIELD(struct gpu, distances, "distances", FIELD_TALLIES, affinity_names),
	FIELD(struct gpu, numa, "numa", FIELD_FACT),
	NAMED_FIELD(struct gpu, affinity, "affinity", FIELD_FACT, affinity_names),
	{ 0 },
};

static json_t *nic_to_json(const char *name, const struct facts *facts)
{
	json_t *nic = must_allocate(json_pack("{ss}", "name", name));

	LIST_EACH (port, &facts->ports)
		if (port->pci.known && !port->missing && strcmp(port->nic, name) == 0)
			json_object_set_new(nic, "pci", json_string(pci_format(port->pci).text));
	return nic;
}

static json_t *gpu_to_json(const struct gpu *gpu, const struct report *report)
{
	const struct tallies *processes = &gpu->health.processes;
	json_t *object = public_object(public_gpu_fields, gpu);

	json_object_set_new(object, "vendor", json_string(gpu_vendor(gpu)->name));
	json_object_set_new(object, "status", json_string(report_gpu_status(report, gpu)));
	if (gpu->set_aside)
		json_object_set_new(object, "set_aside", json_true());
	for (size_t i = 0; i < gpu->distances.count; i++)
		if (gpu_is_nearest_to(gpu, gpu->distances.items[i].name))
			codec_append(object, "nics",
				     nic_to_json(gpu->distances.items[i].name, report->facts));
	for (size_t i = 0; i < processes->count; i++)
		codec_append(object, "processes",
			     json_pack("{sIsI}", "pid", strtoll(processes->items[i].name, NULL, 10),
				       "memory_mib", (json_int_t)processes->items[i].value.value));
	return object;
}

json_t *report_finding_to_json(const struct finding *finding)
{
	json_t *object = public_object(public_finding_fields, finding);

	if (finding->status == STATUS_FAIL)
		json_object_set_new(object, "severity",
				    json_string(severity_names[finding->severity]));
	return object;
}

int report_finding_from_json(const json_t *object, struct finding *finding, struct error *err)
{
	static const struct field severity[] = {
		NAMED_FIELD(struct finding, severity, "severity", FIELD_ENUM, severity_names),
		{ 0 },
	};

	*finding = (struct finding){ .status = STATUS_FAIL };
	return codec_decode(object, public_finding_fields, finding, err) < 0
		       ? -1
		       : codec_decode(object, severity, finding, err);
}

static void add_finding(json_t *document, const struct finding *finding, const struct findings *all)
{
	json_t *object = report_finding_to_json(finding);

	LIST_EACH (symptom, all)
		if (finding_explains(finding, symptom))
			codec_append(object, "symptoms", report_finding_to_json(symptom));
	codec_append(document, "findings", object);
}

json_t *report_event_to_json(const struct event *event, const char *state_dir)
{
	json_t *object =
		must_allocate(json_pack("{ss ss ss}", "time", moment_format(event->time).text,
					"event", event->kind, "text", event->text));

	if (event->evidence[0])
		json_object_set_new(object, "evidence",
				    json_sprintf("%s/%s", state_dir, event->evidence));
	if (fact_measured(event->job))
		json_object_set_new(object, "job", json_integer(event->job.value));
	public_set_text(object, "user", event->user);
	public_set_text(object, "device", event->device);
	public_set_text(object, "check", event->check);
	public_set_text(object, "serial", event->serial);
	public_set_text(object, "old_serial", event->old_serial);
	return object;
}

static json_t *enforcement_to_json(const struct report *report)
{
	json_t *object = json_object();

	public_set_text(object, "mode", report->mode);
	public_set_text(object, "action", report->action);
	public_set_text(object, "reason", report->reason);
	public_set_text(object, "detail", report->detail);
	if (fact_measured(report->job))
		json_object_set_new(object, "job", json_integer(report->job.value));
	LIST_EACH (event, report->events)
		codec_append(object, "events", report_event_to_json(event, report->state_dir));
	return object;
}

json_t *report_to_json(const struct report *report)
{
	json_t *document = must_allocate(json_pack("{si}", "schema", 1));
	json_t *checks = json_object();

	public_set_text(document, "node", report->node);
	public_set_text(document, "status", status_names[findings_status(report->findings)]);
	json_object_set_new(document, "findings", json_array());
	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--)
		LIST_EACH (finding, report->findings)
			if (finding->status == status &&
			    !findings_explain(report->findings, finding))
				add_finding(document, finding, report->findings);
	json_object_set_new(document, "gpus", json_array());
	LIST_EACH (gpu, &report->facts->gpus)
		codec_append(document, "gpus", gpu_to_json(gpu, report));
	benchmarks_add_to_json(document, &report->facts->benchmarks);
	json_object_set_new(document, "inventory", inventory_to_json(report->facts));
	public_set_text(document, "driver_version", report->facts->host.driver_version);
	for (const char *const *check = report->checks; *check; check++) {
		const int status = report_check_status(report, *check);

		public_set_text(checks, *check, status < 0 ? "skipped" : status_names[status]);
	}
	json_object_set_new(document, "checks", checks);
	if (report->with_settings)
		json_object_set_new(document, "settings", baseline_to_json(report->facts));
	LIST_EACH (note, &report->facts->notes)
		codec_append(document, "notes", json_string(note->text));
	if (report->mode)
		json_object_set_new(document, "enforcement", enforcement_to_json(report));
	return document;
}

int report_exit_status(enum status status)
{
	if (status == STATUS_FAIL)
		return EXIT_FAULT;
	return status == STATUS_UNKNOWN ? EXIT_UNKNOWN : EXIT_HEALTHY;
}
