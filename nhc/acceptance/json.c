#include "acceptance.h"
#include "base/duration.h"
#include "report/public_json.h"

/* This table is the public JSON: keys may be added, but never changed or taken away. */
static const struct field public_part_fields[] = {
	FIELD(struct part, device.name, "device", FIELD_TEXT),
	FIELD(struct part, device.pci, "pci", FIELD_PCI),
	FIELD(struct part, model, "model", FIELD_TEXT),
	LABEL_FIELDS(struct part, device),
	FIELD(struct part, firmware, "firmware", FIELD_TEXT),
	FIELD(struct part, rate_mbps, "rate_mbps", FIELD_FACT),
	{ 0 },
};

static void set_readings(json_t *object, const struct part *part)
{
	json_object_set_new(object, "outliers", json_array());
	for (enum measure_id id = 0; id < MEASURES; id++) {
		if (part->readings[id].known)
			json_object_set_new(object, measures[id].key,
					    figure_to_json(part->readings[id].value));
		if (part->readings[id].mark != STATUS_OK)
			codec_append(object, "outliers", json_string(measures[id].key));
	}
}

static json_t *node_to_json(const struct tested_node *node)
{
	json_t *object = must_allocate(
		json_pack("{ss ss so s[] s[] s[]}", "node", node->member->name, "status",
			  status_names[tested_status(node)], "machine",
			  public_object(dmi_fields, &node->dmi), "outliers", "gpus", "rails"));

	public_set_text(object, "driver", node->member->traits[TRAIT_DRIVER]);
	public_set_text(object, "drained", node->drain.text);
	LIST_EACH (part, &node->parts) {
		if (part->kind == PART_NODE) {
			set_readings(object, part);
			continue;
		}

		json_t *row = public_object(public_part_fields, part);

		public_set_text(row, part->kind == PART_GPU ? "uuid" : "guid", part->device.part);
		set_readings(row, part);
		codec_append(object, part->kind == PART_GPU ? "gpus" : "rails", row);
	}
	return object;
}

json_t *acceptance_to_json(const struct acceptance *acceptance)
{
	json_t *document = fleet_to_json(acceptance->fleet);

	json_object_set_new(document, "started",
			    json_string(moment_format(acceptance->started).text));
	json_object_set_new(document, "ended", json_string(moment_format(acceptance->ended).text));
	if (acceptance->burn_s)
		json_object_set_new(document, "burn_s", json_integer(acceptance->burn_s));
	json_object_set_new(document, "figures", json_array());
	LIST_EACH (series, &acceptance->series)
		codec_append(document, "figures",
			     json_pack("{ss ss sI sb so so so}", "figure",
				       measures[series->measure].key, "kind", series->kind, "nodes",
				       (json_int_t)series->nodes, "compared",
				       series->nodes >= LEAST_COMPARED, "median",
				       figure_to_json(series->median), "least",
				       figure_to_json(series->least), "most",
				       figure_to_json(series->most)));
	LIST_EACH (node, &acceptance->nodes)
		codec_append(document, "nodes", node_to_json(node));
	return document;
}
