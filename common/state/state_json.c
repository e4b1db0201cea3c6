#include "state/state_json.h"

#include <errno.h>

static const struct field state_fields[] = {
	FIELD(struct state, boot_id, "boot_id", FIELD_TEXT),
	FIELD(struct state, log_cursor, "log_cursor", FIELD_FACT),
	FIELD(struct state, slurm_gpus, "slurm_gpus", FIELD_FACT),
	FIELD(struct state, clean_runs, "clean_runs", FIELD_INTEGER),
	FIELD(struct state, drain.reason, "drain_reason", FIELD_TEXT),
	FIELD(struct state, drain.adopt_prolog_error, "adopt_prolog_error", FIELD_BOOL),
	FIELD(struct state, drain.refused_at_s, "refused_at_s", FIELD_FACT),
	FIELD(struct state, drain.serial, "drain_serial", FIELD_INTEGER),
	{ 0 },
};

static const struct field known_fields[] = {
	DEVICE_FIELDS(struct known_device, device),
	FIELD(struct known_device, link, "link", FIELD_BOOL),
	FIELD(struct known_device, amd, "amd", FIELD_BOOL),
	FIELD(struct known_device, minor, "minor", FIELD_FACT),
	FIELD(struct known_device, nvlinks, "nvlinks", FIELD_FACT),
	FIELD(struct known_device, nics, "nics", FIELD_PCI_SET),
	FIELD(struct known_device, route, "route", FIELD_PCI_SET),
	FIELD(struct known_device, xgmi_links, "xgmi_links", FIELD_FACT),
	FIELD(struct known_device, xgmi_peers, "xgmi_peers", FIELD_FACT),
	FIELD(struct known_device, mtu, "mtu", FIELD_FACT),
	FIELD(struct known_device, amount, "amount", FIELD_FACT),
	FIELD(struct known_device, smt, "smt", FIELD_FACT),
	FIELD(struct known_device, rate_mbps, "rate_mbps", FIELD_FACT),
	FIELD(struct known_device, width, "width", FIELD_FACT),
	FIELD(struct known_device, speed_mts, "speed_mts", FIELD_FACT),
	{ 0 },
};

static const struct field fault_fields[] = {
	FIELD(struct fault, since, "since", FIELD_INTEGER),
	FIELD(struct fault, seen_s, "seen_s", FIELD_INTEGER),
	FIELD(struct fault, clean_runs, "clean_runs", FIELD_INTEGER),
	FIELD(struct fault, dormant, "dormant", FIELD_BOOL),
	FIELD(struct fault, announced, "announced", FIELD_BOOL),
	FIELD(struct fault, reset_awaited, "reset_awaited", FIELD_BOOL),
	{ 0 },
};

static const struct field counter_fields[] = {
	DEVICE_FIELDS(struct counter, device),
	FIELD(struct counter, name, "counter", FIELD_TEXT),
	FIELD(struct counter, value, "value", FIELD_INTEGER),
	FIELD(struct counter, read_s, "read_s", FIELD_INTEGER),
	FIELD(struct counter, recent, "recent", FIELD_INTEGER),
	FIELD(struct counter, window_s, "window_s", FIELD_INTEGER),
	{ 0 },
};

static const struct field stuck_fields[] = {
	FIELD(struct stuck_reader, name, "reader", FIELD_TEXT),
	FIELD(struct stuck_reader, pid, "pid", FIELD_INTEGER),
	FIELD(struct stuck_reader, start_time, "start_time", FIELD_INTEGER),
	FIELD(struct stuck_reader, since_s, "since_s", FIELD_FACT),
	{ 0 },
};

json_t *state_to_json(const struct state *state)
{
	json_t *document =
		codec_encode(json_pack("{si}", "version", STATE_VERSION), state_fields, state);

	LIST_EACH (fault, &state->faults) {
		json_t *object = codec_encode(json_object(), finding_fields, &fault->finding);

		codec_append(document, "faults", codec_encode(object, fault_fields, fault));
	}
	LIST_EACH (known, &state->inventory)
		codec_append(document, "inventory",
			     codec_encode(json_object(), known_fields, known));
	LIST_EACH (counter, &state->counters)
		codec_append(document, "counters",
			     codec_encode(json_object(), counter_fields, counter));
	LIST_EACH (reader, &state->stuck)
		codec_append(document, "stuck_readers",
			     codec_encode(json_object(), stuck_fields, reader));
	return document;
}

static int decode_fault(void *context, const json_t *object, struct error *err)
{
	struct fault *fault = LIST_APPEND(&((struct state *)context)->faults);

	if (codec_decode(object, finding_fields, &fault->finding, err) < 0)
		return -1;
	if (!fault->finding.check[0] || fault->finding.status != STATUS_FAIL)
		return error_set(err, "not a failed check");
	return codec_decode(object, fault_fields, fault, err);
}

static int decode_known(void *context, const json_t *object, struct error *err)
{
	return codec_decode(object, known_fields,
			    LIST_APPEND(&((struct state *)context)->inventory), err);
}

static int decode_counter(void *context, const json_t *object, struct error *err)
{
	return codec_decode(object, counter_fields,
			    LIST_APPEND(&((struct state *)context)->counters), err);
}

static int decode_stuck(void *context, const json_t *object, struct error *err)
{
	return codec_decode(object, stuck_fields, LIST_APPEND(&((struct state *)context)->stuck),
			    err);
}

int state_from_json(struct state *state, const json_t *document, struct error *err)
{
	const json_int_t version = json_integer_value(json_object_get(document, "version"));

	if (version < 1)
		return error_set(err, "it has no version");
	if (version > STATE_VERSION) {
		error_set(err, "its format is version %lld, and this release reads up to %d",
			  (long long)version, STATE_VERSION);
		err->code = ENOTSUP;
		return -1;
	}
	if (codec_decode(document, state_fields, state, err) < 0 ||
	    codec_each(document, "faults", decode_fault, state, err) < 0 ||
	    codec_each(document, "inventory", decode_known, state, err) < 0 ||
	    codec_each(document, "counters", decode_counter, state, err) < 0)
		return -1;
	return codec_each(document, "stuck_readers", decode_stuck, state, err);
}
