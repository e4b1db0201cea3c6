#include "state/job_record.h"

#include <string.h>

#include "state/document.h"

#define FORMAT_VERSION 1

const char *const moment_names[] = { "start", "during", "end", NULL };

#define RECORD(member, type) FIELD(struct job_record, member, #member, type)
#define JOB(member, type) FIELD(struct job_record, job.member, #member, type)
#define DEVICES(member, type) FIELD(struct job_record, devices.member, #member, type)
static const struct field record_fields[] = {
	JOB(id, FIELD_INTEGER),
	JOB(leader, FIELD_INTEGER),
	JOB(uid, FIELD_INTEGER),
	JOB(user, FIELD_TEXT),
	JOB(restarts, FIELD_INTEGER),
	NAMED_FIELD(struct job_record, job.level, "level", FIELD_ENUM, check_level_names),
	NAMED_FIELD(struct job_record, job.response.kind, "response", FIELD_ENUM, response_names),
	FIELD(struct job_record, job.response.signal, "signal", FIELD_TEXT),
	JOB(has_gpus, FIELD_BOOL),
	JOB(multi_node, FIELD_BOOL),
	JOB(start_ticks, FIELD_FACT),
	RECORD(sluid, FIELD_TEXT),
	RECORD(node, FIELD_TEXT),
	RECORD(boot_id, FIELD_TEXT),
	RECORD(started, FIELD_INTEGER),
	RECORD(ended, FIELD_INTEGER),
	RECORD(start_uptime_s, FIELD_FACT),
	RECORD(log_mark, FIELD_FACT),
	RECORD(refused, FIELD_BOOL),
	RECORD(responded, FIELD_BOOL),
	RECORD(warned_of_corruption, FIELD_BOOL),
	DEVICES(gpus, FIELD_PCI_SET),
	DEVICES(nics, FIELD_PCI_SET),
	DEVICES(doubt, FIELD_TEXT),
	RECORD(shared, FIELD_PCI_SET),
	RECORD(cuda_passed, FIELD_PCI_SET),
	{ 0 },
};

static const struct field part_fields[] = {
	DEVICE_FIELDS(struct job_part, device),
	FIELD(struct job_part, model, "model", FIELD_TEXT),
	FIELD(struct job_part, start, "start", FIELD_TALLIES),
	FIELD(struct job_part, rises, "rises", FIELD_TALLIES),
	{ 0 },
};

#define INCIDENT(member, type) FIELD(struct incident, member, #member, type)
static const struct field incident_fields[] = {
	NAMED_FIELD(struct incident, when, "when", FIELD_ENUM, moment_names),
	NAMED_FIELD(struct incident, blame, "blame", FIELD_ENUM, blame_names),
	INCIDENT(lethal, FIELD_BOOL),
	INCIDENT(doubtful, FIELD_BOOL),
	INCIDENT(wedged_runs, FIELD_INTEGER),
	INCIDENT(source, FIELD_TEXT),
	INCIDENT(count, FIELD_INTEGER),
	INCIDENT(told, FIELD_INTEGER),
	INCIDENT(reported, FIELD_BOOL),
	INCIDENT(announced, FIELD_BOOL),
	{ 0 },
};

void job_record_free(struct job_record *record)
{
	LIST_FREE(&record->parts);
	LIST_FREE(&record->incidents);
	LIST_FREE(&record->notes);
}

struct job_part *job_record_part(struct job_record *record, const struct device *device)
{
	LIST_EACH (part, &record->parts)
		if (device_same_place(&part->device, device))
			return part;

	struct job_part *part = LIST_APPEND(&record->parts);

	part->device = *device;
	return part;
}

json_t *job_record_to_json(const struct job_record *record)
{
	json_t *document =
		codec_encode(json_pack("{si}", "version", FORMAT_VERSION), record_fields, record);

	LIST_EACH (part, &record->parts)
		codec_append(document, "parts", codec_encode(json_object(), part_fields, part));
	LIST_EACH (incident, &record->incidents) {
		json_t *object = codec_encode(json_object(), finding_fields, &incident->finding);

		codec_append(document, "incidents",
			     codec_encode(object, incident_fields, incident));
	}
	LIST_EACH (note, &record->notes)
		codec_append(document, "notes", json_string(note->text));
	return document;
}

static int decode_part(void *context, const json_t *object, struct error *err)
{
	struct job_record *record = context;

	if (record->parts.count == MOST_DEVICES)
		return error_set(err, "more than %d parts", MOST_DEVICES);
	return codec_decode(object, part_fields, LIST_APPEND(&record->parts), err);
}

static int decode_incident(void *context, const json_t *object, struct error *err)
{
	struct job_record *record = context;
	struct incident *incident = LIST_APPEND(&record->incidents);

	if (codec_decode(object, finding_fields, &incident->finding, err) < 0)
		return -1;
	return codec_decode(object, incident_fields, incident, err);
}

static int decode_note(void *record, const json_t *text, struct error *err)
{
	if (!json_is_string(text))
		return error_set(err, "expected a string");
	notes_add(&((struct job_record *)record)->notes, json_string_value(text));
	return 0;
}

int job_record_from_json(struct job_record *record, const json_t *document, struct error *err)
{
	*record = (struct job_record){ .refused = false };
	if (document_check_version(document, FORMAT_VERSION, err) < 0 ||
	    codec_decode(document, record_fields, record, err) < 0 ||
	    codec_each(document, "parts", decode_part, record, err) < 0 ||
	    codec_each(document, "incidents", decode_incident, record, err) < 0)
		return -1;
	return codec_each(document, "notes", decode_note, record, err);
}
