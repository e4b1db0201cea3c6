#include "report/job_json.h"

#include "base/duration.h"
#include "base/text.h"
#include "report/public_json.h"
#include "report/report.h"

const char *const job_json_lists[] = { "records",  "gpus",      "nics",  "findings",
				       "counters", "processes", "notes", NULL };

/* These tables are public: keys may be added, but never changed or taken away. */
static const struct field part_fields[] = {
	FIELD(struct job_part, device.name, "device", FIELD_TEXT),
	FIELD(struct job_part, device.pci, "pci", FIELD_PCI),
	FIELD(struct job_part, model, "model", FIELD_TEXT),
	LABEL_FIELDS(struct job_part, device),
	{ 0 },
};

static const struct field live_fields[] = {
	FIELD(struct gpu_health, utilization, "utilization_percent", FIELD_FACT),
	FIELD(struct gpu_health, memory_utilization, "memory_utilization_percent", FIELD_FACT),
	FIELD(struct gpu_health, memory_used_mib, "memory_used_mib", FIELD_FACT),
	FIELD(struct gpu_health, memory_total_mib, "memory_total_mib", FIELD_FACT),
	FIELD(struct gpu_health, temperature, "temperature_c", FIELD_FACT),
	{ 0 },
};

/* Takes the reference to `item`. */
static void add(json_t *document, const char *list, const char *node, json_t *item)
{
	json_t *object = must_allocate(json_pack("{ss*}", "node", node));

	json_object_update(object, item);
	json_decref(item);
	codec_append(document, list, object);
}

void job_json_add_note(json_t *document, const char *node, const char *text)
{
	struct note note;

	TEXT_COPY(note.text, text);
	add(document, "notes", node, json_pack("{ss}", "text", note.text));
}

static json_t *record_to_json(const struct job_record *record)
{
	return json_pack(
		"{sI ss ss sb sb sb ss* ss*}", "restarts", (json_int_t)record->job.restarts,
		"gpu_check", check_level_names[record->job.level], "gpu_fault",
		response_format(&record->job.response).text, "multi_node", record->job.multi_node,
		"exact", !record->devices.doubt[0], "refused", record->refused, "started",
		record->started ? moment_format(record->started).text : NULL, "ended",
		record->ended ? moment_format(record->ended).text : NULL);
}

static void add_processes(json_t *document, const struct job_record *record,
			  const struct job_part *part, const struct facts *live)
{
	LIST_EACH (holder, &live->holders)
		if (holder->kind == HOLDER_OWN && pci_same(holder->gpu, part->device.pci))
			add(document, "processes", record->node,
			    json_pack("{ss sI ss sI}", "device", part->device.name, "pid",
				      (json_int_t)holder->pid, "name", holder->name, "memory_mib",
				      (json_int_t)holder->memory_mib));
}

static json_t *gpu_to_json(const struct job_record *record, const struct job_part *part,
			   const struct facts *live)
{
	const struct gpu *gpu = facts_find_gpu(live, part->device.pci);
	const char *number = text_after(part->device.name, "gpu");
	json_t *object = public_object(part_fields, part);
	int64_t index = 0;

	if (number && text_to_integer(number, &index))
		json_object_set_new(object, "index", json_integer(index));
	if (part->device.part[0])
		json_object_set_new(object, "uuid", json_string(part->device.part));
	json_object_set_new(object, "shared",
			    json_boolean(pci_set_has(&record->shared, part->device.pci)));
	if (pci_set_has(&record->cuda_passed, part->device.pci))
		json_object_set_new(object, "cuda_passed", json_true());
	if (gpu) {
		json_t *use = public_object(live_fields, &gpu->health);

		json_object_update(object, use);
		json_decref(use);
	}
	return object;
}

static void add_part(json_t *document, const struct job_record *record, const struct job_part *part,
		     const struct facts *live)
{
	const struct device *device = &part->device;

	if (device->kind == DEVICE_GPU) {
		add(document, "gpus", record->node, gpu_to_json(record, part, live));
		add_processes(document, record, part, live);
	} else if (device->kind == DEVICE_NIC && device->port) {
		add(document, "nics", record->node, public_object(part_fields, part));
	}
	for (size_t i = 0; i < part->rises.count; i++)
		add(document, "counters", record->node,
		    json_pack("{ss ss ss sI}", "device", device->name, "pci",
			      pci_format(device->pci).text, "counter", part->rises.items[i].name,
			      "rise", (json_int_t)part->rises.items[i].value.value));
}

static json_t *incident_to_json(const struct incident *incident)
{
	json_t *object = report_finding_to_json(&incident->finding);

	json_object_set_new(object, "when", json_string(moment_names[incident->when]));
	json_object_set_new(object, "count", json_integer(incident->count));
	if (incident->blame != BLAME_UNCLEAR)
		json_object_set_new(object, "blame", json_string(blame_names[incident->blame]));
	return object;
}

void job_json_add(json_t *document, const struct job_record *record, const struct facts *live)
{
	add(document, "records", record->node, record_to_json(record));
	LIST_EACH (part, &record->parts)
		add_part(document, record, part, live);
	LIST_EACH (incident, &record->incidents)
		add(document, "findings", record->node, incident_to_json(incident));
	LIST_EACH (note, &record->notes)
		job_json_add_note(document, record->node, note->text);
}
