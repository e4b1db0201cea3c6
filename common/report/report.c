#include "report/report.h"

#include <string.h>

int report_check_status(const struct report *report, const char *check)
{
	int worst = -1;

	LIST_EACH (finding, report->findings)
		if (strcmp(finding->check, check) == 0 && (int)finding->status > worst)
			worst = (int)finding->status;
	return worst;
}

/* These tables are the public JSON: keys may be added, but never changed or taken away. */
static const struct field public_finding_fields[] = {
	FIELD(struct finding, check, "check", FIELD_TEXT),
	NAMED_FIELD(struct finding, status, "status", FIELD_ENUM, status_names),
	FIELD(struct finding, device.name, "device", FIELD_TEXT),
	FIELD(struct finding, device.pci, "pci", FIELD_PCI),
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
	FIELD(struct gpu, numa, "numa", FIELD_FACT),
	NAMED_FIELD(struct gpu, affinity, "affinity", FIELD_FACT, affinity_names),
	{ 0 },
};

/* A value that is not known is left out, whatever the cause. */
static json_t *without_nulls(json_t *object, const struct field *fields)
{
	for (const struct field *field = fields; field->key; field++)
		if (json_is_null(json_object_get(object, field->key)))
			json_object_del(object, field->key);
	return object;
}

static json_t *gpu_to_json(const struct gpu *gpu, const struct facts *facts)
{
	json_t *object = without_nulls(codec_encode(json_object(), public_gpu_fields, gpu),
				       public_gpu_fields);

	for (size_t i = 0; i < gpu->nics.count; i++) {
		const struct port *port = facts_find_nic(facts, gpu->nics.members[i]);
		json_t *nic = json_object();

		if (port)
			json_object_set_new(nic, "name", json_string(port->nic));
		json_object_set_new(nic, "pci", json_string(pci_format(gpu->nics.members[i]).text));
		codec_append(object, "nics", nic);
	}
	return object;
}

static json_t *finding_to_json(const struct finding *finding)
{
	json_t *object = codec_encode(json_object(), public_finding_fields, finding);

	if (finding->status == STATUS_FAIL)
		json_object_set_new(object, "severity",
				    json_string(severity_names[finding->severity]));
	return object;
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text && text[0])
		json_object_set_new(object, key, json_string(text));
}

static json_t *enforcement_to_json(const struct report *report)
{
	json_t *object = json_object();

	set_text(object, "mode", report->mode);
	set_text(object, "action", report->action);
	set_text(object, "reason", report->reason);
	set_text(object, "detail", report->detail);
	return object;
}

json_t *report_to_json(const struct report *report)
{
	json_t *document = must_allocate(json_pack("{si}", "schema", 1));
	json_t *checks = json_object();

	set_text(document, "node", report->node);
	set_text(document, "status", status_names[findings_status(report->findings)]);
	json_object_set_new(document, "findings", json_array());
	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--)
		LIST_EACH (finding, report->findings)
			if (finding->status == status)
				codec_append(document, "findings", finding_to_json(finding));
	json_object_set_new(document, "gpus", json_array());
	LIST_EACH (gpu, &report->facts->gpus)
		codec_append(document, "gpus", gpu_to_json(gpu, report->facts));
	set_text(document, "driver_version", report->facts->host.driver_version);
	for (const char *const *check = report->checks; *check; check++) {
		const int status = report_check_status(report, *check);

		set_text(checks, *check, status < 0 ? "skipped" : status_names[status]);
	}
	json_object_set_new(document, "checks", checks);
	LIST_EACH (note, &report->facts->notes)
		codec_append(document, "notes", json_string(note->text));
	if (report->mode)
		json_object_set_new(document, "enforcement", enforcement_to_json(report));
	return document;
}
