#include "state/state_json.h"

#include "base/text.h"
#include "state/document.h"

static const char *const withheld_names[] = { "no", "limit", "observing", NULL };

#define CENSUS_FIELDS(member, key)                                              \
	FIELD(struct state, member.at_s, key "_at_s", FIELD_FACT),              \
		FIELD(struct state, member.nodes, key "_nodes", FIELD_INTEGER), \
		FIELD(struct state, member.peers, key "_peers", FIELD_INTEGER), \
		FIELD(struct state, member.ahead, key "_ahead", FIELD_INTEGER), \
		FIELD(struct state, member.rounds, key "_rounds", FIELD_INTEGER)

static const struct field state_fields[] = {
	FIELD(struct state, node, "node", FIELD_TEXT),
	FIELD(struct state, boot_id, "boot_id", FIELD_TEXT),
	FIELD(struct state, machine, "machine", FIELD_FACT),
	FIELD(struct state, log_cursor, "log_cursor", FIELD_FACT),
	FIELD(struct state, slurm_gpus, "slurm_gpus", FIELD_FACT),
	FIELD(struct state, clean_runs, "clean_runs", FIELD_INTEGER),
	FIELD(struct state, drain.reason, "drain_reason", FIELD_TEXT),
	FIELD(struct state, drains, "drains", FIELD_INTEGER),
	FIELD(struct state, drain.adopt_prolog_error, "adopt_prolog_error", FIELD_BOOL),
	FIELD(struct state, drain.refused_at_s, "refused_at_s", FIELD_FACT),
	FIELD(struct state, drain.serial, "drain_serial", FIELD_INTEGER),
	NAMED_FIELD(struct state, drain.hold, "hold", FIELD_ENUM, hold_names),
	FIELD(struct state, drain.seen, "drain_seen", FIELD_BOOL),
	FIELD(struct state, drain.counted, "drain_counted", FIELD_BOOL),
	FIELD(struct state, drain.cleared, "drain_cleared", FIELD_BOOL),
	FIELD(struct state, drain.taken_over, "drain_taken_over", FIELD_BOOL),
	CENSUS_FIELDS(drain.census, "census"),
	CENSUS_FIELDS(drain.reboot_census, "reboot_census"),
	FIELD(struct state, log_lost, "log_lost", FIELD_INTEGER),
	FIELD(struct state, log_has_old_failure, "log_has_old_failure", FIELD_BOOL),
	FIELD(struct state, health_serial, "health_serial", FIELD_INTEGER),
	FIELD(struct state, reboot.reason, "reboot_reason", FIELD_TEXT),
	FIELD(struct state, reboot.at, "reboot_at", FIELD_INTEGER),
	FIELD(struct state, reboot.done, "reboot_done", FIELD_BOOL),
	FIELD(struct state, reboot.returned, "reboot_returned", FIELD_BOOL),
	FIELD(struct state, schedule.tried_at, "swept_at", FIELD_INTEGER),
	FIELD(struct state, schedule.not_before, "test_not_before", FIELD_INTEGER),
	FIELD(struct state, schedule.has_turn, "test_has_turn", FIELD_BOOL),
	FIELD(struct state, schedule.gpu_test_owed, "gpu_test_owed", FIELD_BOOL),
	FIELD(struct state, schedule.sweep_owed, "sweep_owed", FIELD_BOOL),
	FIELD(struct state, schedule.gpu_parts, "gpu_parts", FIELD_INTEGER),
	FIELD(struct state, schedule.ground, "test_ground", FIELD_TEXT),
	FIELD(struct state, schedule.trouble, "test_trouble", FIELD_TEXT),
	FIELD(struct state, last_sweep.at, "last_sweep_at", FIELD_INTEGER),
	NAMED_FIELD(struct state, last_sweep.status, "last_sweep_status", FIELD_FACT, status_names),
	FIELD(struct state, last_sweep.engine, "last_sweep_engine", FIELD_TEXT),
	FIELD(struct state, last_sweep.bytes, "last_sweep_bytes", FIELD_INTEGER),
	FIELD(struct state, last_sweep.busbw_mb_s, "last_sweep_busbw_mb_s", FIELD_INTEGER),
	SEL_CURSOR_FIELDS(struct state, sel_cursor, "sel_"),
	{ 0 },
};

static const struct field offence_fields[] = {
	FIELD(struct offence, at, "at", FIELD_INTEGER),
	{ 0 },
};

static const struct field pause_fields[] = {
	FIELD(struct pause, checks, "checks", FIELD_TEXT),
	FIELD(struct pause, since, "since", FIELD_INTEGER),
	FIELD(struct pause, until, "until", FIELD_INTEGER),
	FIELD(struct pause, until_s, "until_s", FIELD_FACT),
	FIELD(struct pause, first_record, "first_record", FIELD_INTEGER),
	FIELD(struct pause, after_record, "after_record", FIELD_FACT),
	FIELD(struct pause, ended, "ended", FIELD_BOOL),
	{ 0 },
};

static const struct field blind_spot_fields[] = {
	FIELD(struct blind_spot, check, "check", FIELD_TEXT),
	FIELD(struct blind_spot, device, "device", FIELD_TEXT),
	FIELD(struct blind_spot, runs, "runs", FIELD_INTEGER),
	{ 0 },
};

static const struct field flicker_fields[] = {
	FIELD(struct flicker, check, "check", FIELD_TEXT),
	DEVICE_FIELDS(struct flicker, device),
	FIELD(struct flicker, onsets, "onsets", FIELD_INTEGER),
	FIELD(struct flicker, quiet_runs, "quiet_runs", FIELD_INTEGER),
	{ 0 },
};

static const struct field user_xid_fields[] = {
	DEVICE_FIELDS(struct user_xid, gpu),
	FIELD(struct user_xid, message, "message", FIELD_TEXT),
	FIELD(struct user_xid, uid, "uid", FIELD_INTEGER),
	FIELD(struct user_xid, seen_s, "seen_s", FIELD_INTEGER),
	FIELD(struct user_xid, spent, "spent", FIELD_BOOL),
	{ 0 },
};

static const struct field known_fields[] = {
	DEVICE_FIELDS(struct known_device, device),
	FIELD(struct known_device, link, "link", FIELD_BOOL),
	NAMED_FIELD(struct known_device, vendor, "vendor", FIELD_FACT, vendor_names),
	FIELD(struct known_device, own_memory, "own_memory", FIELD_BOOL),
	FIELD(struct known_device, was_read, "was_read", FIELD_BOOL),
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
	FIELD(struct fault, sightings, "sightings", FIELD_INTEGER),
	FIELD(struct fault, brief_since_s, "brief_since_s", FIELD_FACT),
	FIELD(struct fault, stale, "stale", FIELD_BOOL),
	FIELD(struct fault, counted, "counted", FIELD_BOOL),
	NAMED_FIELD(struct fault, withheld, "withheld", FIELD_ENUM, withheld_names),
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

static const struct field sweep_fields[] = {
	FIELD(struct good_sweep, engine, "engine", FIELD_TEXT),
	FIELD(struct good_sweep, software, "software", FIELD_TEXT),
	FIELD(struct good_sweep, library, "library", FIELD_TEXT),
	FIELD(struct good_sweep, model, "model", FIELD_TEXT),
	FIELD(struct good_sweep, gpus, "gpus", FIELD_INTEGER),
	FIELD(struct good_sweep, bytes, "bytes", FIELD_INTEGER),
	FIELD(struct good_sweep, busbw_mb_s, "busbw_mb_s", FIELD_INTEGER),
	{ 0 },
};

static const struct field gpu_test_fields[] = {
	DEVICE_FIELDS(struct gpu_test_record, gpu),
	FIELD(struct gpu_test_record, tested_at, "tested_at", FIELD_INTEGER),
	NAMED_FIELD(struct gpu_test_record, status, "status", FIELD_ENUM, status_names),
	FIELD(struct gpu_test_record, latest, "latest", FIELD_TALLIES),
	FIELD(struct gpu_test_record, software, "software", FIELD_TEXT),
	FIELD(struct gpu_test_record, passed_short, "passed_short", FIELD_BOOL),
	FIELD(struct gpu_test_record, passed_full, "passed_full", FIELD_BOOL),
	FIELD(struct gpu_test_record, best, "best", FIELD_TALLIES),
	FIELD(struct gpu_test_record, second_best, "second_best", FIELD_TALLIES),
	{ 0 },
};

static const struct field site_pass_fields[] = {
	FIELD(struct site_pass, name, "name", FIELD_TEXT),
	FIELD(struct site_pass, digest, "digest", FIELD_INTEGER),
	{ 0 },
};

/* The lists whose items are plain rows of a field table: X(key, member, fields). */
#define PLAIN_LISTS(X)                                        \
	X("inventory", inventory, known_fields)               \
	X("counters", counters, counter_fields)               \
	X("stuck_readers", stuck, stuck_fields)               \
	X("offences", offences, offence_fields)               \
	X("pauses", pauses, pause_fields)                     \
	X("good_sweeps", good_sweeps, sweep_fields)           \
	X("gpu_tests", gpu_tests, gpu_test_fields)            \
	X("site_passes", site_passes, site_pass_fields)       \
	X("flickers", flickers, flicker_fields)               \
	X("user_xids", user_xids, user_xid_fields)            \
	X("sel_conditions", sel_conditions, sel_event_fields) \
	X("blind_spots", blind_spots, blind_spot_fields)

#define ENCODE_LIST(key, member, fields) \
	LIST_EACH (item, &state->member) \
		codec_append(document, key, codec_encode(json_object(), fields, item));

#define DEFINE_DECODER(key, member, fields)                                                        \
	static int decode_##member(void *state, const json_t *object, struct error *err)           \
	{                                                                                          \
		return codec_decode(object, fields, LIST_APPEND(&((struct state *)state)->member), \
				    err);                                                          \
	}

#define DECODE_LIST(key, member, fields)                                \
	if (codec_each(document, key, decode_##member, state, err) < 0) \
		return -1;

PLAIN_LISTS(DEFINE_DECODER)

json_t *state_to_json(const struct state *state)
{
	json_t *document =
		codec_encode(json_pack("{si}", "version", STATE_VERSION), state_fields, state);

	LIST_EACH (fault, &state->faults) {
		json_t *object = codec_encode(json_object(), finding_fields, &fault->finding);

		codec_append(document, "faults", codec_encode(object, fault_fields, fault));
	}
	PLAIN_LISTS(ENCODE_LIST)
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

/* Times, counts and serial numbers stay far below this, and so arithmetic on them cannot overflow.
 */
#define LARGEST_NUMBER ((json_int_t)1 << 53)

/* Only a counter's own reading may be of any size. */
static int refuse_huge_numbers(json_t *value, const char *key, struct error *err)
{
	const json_int_t number = json_integer_value(value);

	if ((number > LARGEST_NUMBER || number < -LARGEST_NUMBER) &&
	    !text_has_word("value recent", " ", key))
		return error_set(err, "\"%.40s\" is out of range", key);
	for (size_t i = 0; i < json_array_size(value); i++)
		if (refuse_huge_numbers(json_array_get(value, i), key, err) < 0)
			return -1;
	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
		if (refuse_huge_numbers(json_object_iter_value(at), json_object_iter_key(at), err) <
		    0)
			return -1;
	return 0;
}

/* The first release had a flag where the inventory now names a GPU's maker. */
static void migrate_vendors(struct inventory *inventory, const json_t *stored)
{
	for (size_t i = 0; i < inventory->count; i++) {
		struct known_device *known = &inventory->items[i];
		const bool flag = json_is_true(json_object_get(json_array_get(stored, i), "amd"));

		if (!known->link && known->device.kind == DEVICE_GPU)
			known->vendor = fact_or(known->vendor, vendor_from_amd_flag(flag));
	}
}

int state_from_json(struct state *state, const json_t *document, struct error *err)
{
	if (document_check_version(document, STATE_VERSION, err) < 0 ||
	    refuse_huge_numbers((json_t *)document, "", err) < 0 ||
	    codec_decode(document, state_fields, state, err) < 0)
		return -1;
	PLAIN_LISTS(DECODE_LIST)
	/* The first release kept a first plane's counts in the place of its port's. */
	LIST_REMOVE_IF(counter, &state->counters,
		       counter->device.kind == DEVICE_NIC &&
			       nic_name_is_of_planes(counter->device.name));
	/* And it had one engine. */
	LIST_EACH (sweep, &state->good_sweeps)
		if (!sweep->engine[0])
			TEXT_COPY(sweep->engine, NCCL_TESTS_ENGINE);
	migrate_vendors(&state->inventory, json_object_get(document, "inventory"));
	return codec_each(document, "faults", decode_fault, state, err);
}
