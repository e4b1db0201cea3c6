/* From a step's documents to a node's parts, figures and findings. */
#include <string.h>

#include "acceptance.h"
#include "base/size.h"
#include "base/text.h"
#include "config/data_file.h"

#define RESULT_CHECK "fleet.probe"
#define LARGEST_FIGURE 1e9

/* What report_finding_to_json adds to a failure. */
static const struct field failure_keys[] = {
	NAMED_FIELD(struct finding, severity, "severity", FIELD_ENUM, severity_names),
	{ 0 },
};

/* Those of a report's `gpus` and `inventory.nics`. */
static const struct field part_keys[] = {
	FIELD(struct part, device.name, "name", FIELD_TEXT),
	FIELD(struct part, device.pci, "pci", FIELD_PCI),
	FIELD(struct part, device.port, "port", FIELD_INTEGER),
	FIELD(struct part, device.part, "uuid", FIELD_TEXT),
	FIELD(struct part, device.part, "guid", FIELD_TEXT),
	LABEL_FIELDS(struct part, device),
	FIELD(struct part, model, "model", FIELD_TEXT),
	FIELD(struct part, firmware, "firmware", FIELD_TEXT),
	FIELD(struct part, rate_mbps, "rate_mbps", FIELD_FACT),
	{ 0 },
};

void tested_find(struct tested_node *node, const struct finding *finding)
{
	LIST_EACH (known, &node->findings)
		if (known->status >= finding->status && strcmp(known->check, finding->check) == 0 &&
		    strcmp(known->device.name, finding->device.name) == 0 &&
		    text_after(finding->message, known->message))
			return;
	*LIST_APPEND(&node->findings) = *finding;
}

enum status tested_status(const struct tested_node *node)
{
	return node->stage[0] ? findings_status(&node->findings) : STATUS_UNKNOWN;
}

struct part *tested_part(const struct tested_node *node, const char *name)
{
	LIST_EACH (part, &node->parts)
		if (name && strcmp(part->device.name, name) == 0)
			return part;
	return NULL;
}

static int take_finding(void *context, const json_t *object, struct error *err)
{
	struct tested_node *node = context;
	struct finding finding = { .status = STATUS_UNKNOWN };

	if (node->findings.count == MOST_LOG_EVENTS)
		return error_set(err, "it has more than %d findings", MOST_LOG_EVENTS);
	if (codec_decode(object, public_finding_fields, &finding, err) < 0 ||
	    codec_decode(object, failure_keys, &finding, err) < 0)
		return -1;
	tested_find(node, &finding);
	return 0;
}

static int add_part(struct tested_node *node, enum part_kind kind, const json_t *object,
		    struct error *err)
{
	if (node->parts.count > (size_t)2 * MOST_DEVICES)
		return error_set(err, "it has too many devices");

	struct part *part = LIST_APPEND(&node->parts);

	part->kind = kind;
	return codec_decode(object, part_keys, part, err);
}

static int take_gpu(void *context, const json_t *object, struct error *err)
{
	struct tested_node *node = context;

	if (add_part(node, PART_GPU, object, err) < 0)
		return -1;
	TEXT_FORMAT(node->parts.items[node->parts.count - 1].device.name, "gpu%lld",
		    (long long)json_integer_value(json_object_get(object, "index")));
	return 0;
}

/* A port goes by the name that findings give it. */
static int take_nic(void *context, const json_t *object, struct error *err)
{
	struct tested_node *node = context;

	if (add_part(node, PART_RAIL, object, err) < 0)
		return -1;

	struct device *device = &node->parts.items[node->parts.count - 1].device;
	struct port port = { .number = device->port };

	TEXT_COPY(port.nic, device->name);
	TEXT_COPY(device->name, port_device(&port).name);
	return 0;
}

static int take_inventory(struct tested_node *node, const json_t *report, struct error *err)
{
	member_summarise(node->member, report);
	node->parts.count = 0;
	LIST_APPEND(&node->parts)->kind = PART_NODE;
	if (codec_decode(json_object_get(report, "machine"), dmi_fields, &node->dmi, err) < 0 ||
	    codec_each(report, "gpus", take_gpu, node, err) < 0)
		return -1;
	return codec_each(json_object_get(report, "inventory"), "nics", take_nic, node, err);
}

static struct reading reading_of(const json_t *row, const char *key)
{
	const json_t *number = json_object_get(row, key);
	const double value = json_number_value(number);

	return (struct reading){ value, .known = json_is_number(number) && value >= 0 &&
						 value < LARGEST_FIGURE };
}

/* A transfer is as slow as its slower end, so a part's figure is its best. */
static void take_figures(struct part *part, const json_t *row)
{
	for (enum measure_id id = 0; part && id < MEASURES; id++) {
		const struct reading reading = reading_of(row, measures[id].key);

		if (measures[id].of == part->kind && reading.known &&
		    reading.value >= part->readings[id].value)
			part->readings[id] = reading;
	}
}

/* The mean over its peers. One slow link is for the sweep itself to name. */
static void take_copies(struct part *gpu, const json_t *copies)
{
	double sum = 0;
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(copies); i++) {
		const json_t *copy = json_array_get(copies, i);
		const char *from = data_file_string(copy, "from");
		const struct reading rate = reading_of(copy, "gb_s");

		if (rate.known && from && strcmp(from, gpu->device.name) == 0) {
			sum += rate.value;
			count++;
		}
	}
	if (count)
		gpu->readings[MEASURE_PEER_COPY] =
			(struct reading){ sum / (double)count, .known = true };
}

static void take_probe(struct tested_node *node, const json_t *probe)
{
	const json_t *gpus = json_object_get(probe, "gpus");
	const json_t *transfers = json_object_get(probe, "transfers");
	const char *engine = data_file_string(probe, "engine");
	const json_int_t bytes = json_integer_value(json_object_get(probe, "bytes"));
	struct note label;

	for (size_t i = 0; i < json_array_size(gpus); i++) {
		const json_t *row = json_array_get(gpus, i);

		take_figures(tested_part(node, data_file_string(row, "device")), row);
	}
	for (size_t i = 0; i < json_array_size(transfers); i++) {
		const json_t *row = json_array_get(transfers, i);

		take_figures(tested_part(node, data_file_string(row, "from")), row);
		take_figures(tested_part(node, data_file_string(row, "to")), row);
	}
	LIST_EACH (part, &node->parts) {
		if (part->kind == PART_GPU)
			take_copies(part, json_object_get(probe, "copies"));
		if (part->kind == PART_NODE)
			take_figures(part, probe);
	}
	if (engine && bytes > 0) {
		TEXT_FORMAT(label.text, "%s at %s", engine, size_format(bytes).text);
		TEXT_COPY(node->engine, label.text);
	}
}

static bool has_figures(const struct tested_node *node)
{
	return tested_worst(node, MEASURE_COMPUTE);
}

/* The first check gives the parts, as a GPU may not outlast the loads. Its findings are left out,
 * as a probe that passes ends an earlier one's fault. */
static int take_stage(struct tested_node *node, const char *stage, const json_t *document,
		      struct error *err)
{
	const char *drained = data_file_string(document, "drained");

	if (strcmp(stage, STAGE_BEFORE) == 0)
		return take_inventory(node, document, err);
	take_probe(node, json_object_get(document, "probe"));
	if (drained)
		TEXT_COPY(node->drain.text, drained);
	if (codec_each(document, "findings", take_finding, node, err) < 0)
		return -1;
	if (strcmp(stage, STAGE_AFTER) == 0 && !has_figures(node) &&
	    findings_status(&node->findings) < STATUS_UNKNOWN)
		return error_set(err, "it has no figure of a GPU");
	return 0;
}

void tested_lose(struct tested_node *node, const char *why)
{
	const struct finding lost =
		node->under_way ? fleet_finding(RESULT_CHECK, STATUS_UNKNOWN,
						"probe %s gave no result: %s", node->stage, why)
				: fleet_finding(RESULT_CHECK, STATUS_UNKNOWN,
						"did not finish its tests: %s", why);

	tested_find(node, &lost);
}

void tested_take(struct tested_node *node, const json_t *document)
{
	const char *stage = data_file_string(document, "stage");
	struct error err;

	if (!stage)
		return;
	if (node->under_way && strcmp(node->stage, stage) != 0)
		tested_lose(node, "it crashed or was killed");
	TEXT_COPY(node->stage, stage);
	node->under_way = json_is_true(json_object_get(document, "begins"));
	if (take_stage(node, stage, document, &err) < 0) {
		const struct finding bad = fleet_finding(RESULT_CHECK, STATUS_UNKNOWN,
							 "its report is invalid: %s", err.text);

		tested_find(node, &bad);
	}
}
