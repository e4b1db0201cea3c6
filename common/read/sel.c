/* The BMC's event log, from where the last health run stopped, and the sensors of the conditions
 * that it has asserted. Nothing is ever written to the BMC. */
#include <string.h>

#include "base/bytes.h"
#include "base/text.h"
#include "read/bmc.h"
#include "read/readers.h"

#define NETFN_SENSOR 0x04
#define NETFN_STORAGE 0x0a
#define GET_SENSOR_READING 0x2d
#define GET_SEL_INFO 0x40
#define GET_SEL_ENTRY 0x43

#define INFO_SIZE 14
#define RECORD_SIZE 16
#define FIRST_RECORD 0x0000
#define LAST_RECORD 0xffff
#define SYSTEM_EVENT 0x02
#define FIRST_UNDATED_TYPE 0xe0
#define EARLIEST_DATE 0x20000000 /* up to this, a time counts from the BMC's start */
#define NO_DATE 0xffffffff
#define BMC_ADDRESS 0x20

/* The rest of the time is for the sensors. Later runs go on with a log that takes longer. */
#define RECORDS_PERCENT 60

struct record {
	uint8_t bytes[RECORD_SIZE];
	int64_t next;
};

struct reading {
	struct bmc bmc;
	struct sel *sel;
	struct error err;
};

static int64_t word_at(const uint8_t *bytes)
{
	return (int64_t)little_endian(bytes, 2);
}

/* FNV-1a, and never 0. */
static int64_t checksum(const uint8_t *bytes, size_t size)
{
	uint32_t hash = 0x811c9dc5U;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * 0x01000193U;
	return (int64_t)hash + 1;
}

/* 0 if it is none. */
static int64_t date_at(const uint8_t *bytes)
{
	const int64_t time = (int64_t)little_endian(bytes, 4);

	return time > EARLIEST_DATE && time != NO_DATE ? time : 0;
}

static int64_t date_of(const struct record *record)
{
	return record->bytes[2] < FIRST_UNDATED_TYPE ? date_at(record->bytes + 3) : 0;
}

/* "Not present", and what some say instead: "out of range" and "invalid field". */
static const uint8_t no_such_record[] = { BMC_NOT_PRESENT, 0xc9, 0xcc };

/* Returns 1; or, with the error filled, 0 if there is no such record and otherwise -1. */
static int fetch(struct reading *reading, int64_t id, struct record *record)
{
	const struct bmc_request request = { .netfn = NETFN_STORAGE,
					     .command = GET_SEL_ENTRY,
					     .data = { 0, 0, (uint8_t)id, (uint8_t)(id >> 8), 0,
						       0xff },
					     .length = 6 };
	struct bmc_answer answer;

	if (bmc_ask(&reading->bmc, request, &answer, &reading->err) < 0)
		return -1;
	if (answer.code != BMC_DONE || answer.length < 2 + RECORD_SIZE) {
		error_set(&reading->err, "the BMC refuses to return record 0x%llx (code 0x%02x)",
			  (long long)id, answer.code);
		return memchr(no_such_record, answer.code, sizeof(no_such_record)) ? 0 : -1;
	}
	memcpy(record->bytes, answer.data + 2, RECORD_SIZE);
	record->next = word_at(answer.data);
	if (record->next == FIRST_RECORD || record->next == word_at(record->bytes))
		record->next = LAST_RECORD;
	return 1;
}

static void move_cursor(struct sel_cursor *cursor, const struct record *record)
{
	cursor->record = fact_of(word_at(record->bytes));
	cursor->checksum = checksum(record->bytes, RECORD_SIZE);
	if (date_of(record))
		cursor->dated_s = date_of(record);
}

static void take_record(struct sel *sel, const struct record *record)
{
	const uint8_t *bytes = record->bytes;
	struct sel_event event = { .record = word_at(bytes),
				   .generator = word_at(bytes + 7),
				   .sensor_type = bytes[10],
				   .number = bytes[11],
				   .event_type = bytes[12] & 0x7f,
				   .offset = bytes[13] & 0x0f };
	char label[8];

	move_cursor(&sel->cursor, record);
	if (date_of(record) > sel->cursor.old_until_s)
		sel->cursor.old_until_s = 0;
	if (sel->cursor.old_until_s || bytes[2] != SYSTEM_EVENT)
		return;
	TEXT_FORMAT(label, "0x%02x", bytes[11]);
	sel_event_name(&event, label);
	sel_apply(&sel->events, &event, bytes[12] & 0x80);
}

/* The cursor's record is gone: the log was cleared, wrapped past it or renumbered, or that record
 * alone was deleted. So the log is read from its start, and the old records are told by their
 * dates, unless the clock has been set back. */
static void start_anew(struct sel *sel, int64_t last_addition_s)
{
	struct sel_cursor *cursor = &sel->cursor;

	if (cursor->dated_s > cursor->old_until_s)
		cursor->old_until_s = cursor->dated_s;
	if (last_addition_s < cursor->old_until_s)
		cursor->old_until_s = 0;
	cursor->record = fact_absent();
	cursor->checksum = cursor->dated_s = 0;
	sel_forget_unconfirmed(&sel->events);
}

/* These return 1 at the end of the log, 0 if their time is up, and -1 on an error. */
static int take_baseline(struct reading *reading)
{
	struct record last;

	if (fetch(reading, LAST_RECORD, &last) <= 0)
		return -1;
	move_cursor(&reading->sel->cursor, &last);
	return 1;
}

static int take_new_records(struct reading *reading, int64_t last_addition_s)
{
	const struct deadline end = deadline_share(reading->bmc.deadline, RECORDS_PERCENT);
	const struct sel_cursor *cursor = &reading->sel->cursor;
	struct record record = { .next = FIRST_RECORD };

	if (fact_measured(cursor->record)) {
		const int found = fetch(reading, cursor->record.value, &record);

		if (found < 0)
			return -1;
		if (!found || checksum(record.bytes, RECORD_SIZE) != cursor->checksum) {
			start_anew(reading->sel, last_addition_s);
			record.next = FIRST_RECORD;
			reading->err.text[0] = '\0';
		}
	}
	while (record.next != LAST_RECORD) {
		if (fetch(reading, record.next, &record) <= 0)
			return -1;
		take_record(reading->sel, &record);
		if (!deadline_left(end))
			break;
	}
	return record.next == LAST_RECORD;
}

static int follow_log(struct reading *reading, const uint8_t info[INFO_SIZE])
{
	struct sel_cursor *cursor = &reading->sel->cursor;
	const struct sel_cursor before = *cursor;
	const int64_t summary = checksum(info, INFO_SIZE);
	int rc = 1;

	cursor->full = word_at(info + 3) < RECORD_SIZE || info[13] & 0x80;
	if (!word_at(info + 1))
		start_anew(reading->sel, 0);
	else if (!cursor->serial)
		rc = take_baseline(reading);
	/* A log that wraps can take a record with no change to its info. */
	else if (summary != cursor->summary || cursor->full)
		rc = take_new_records(reading, date_at(info + 5));
	cursor->wraps = before.full && cursor->full &&
			(before.wraps || (before.summary && cursor->checksum != before.checksum));
	cursor->summary = rc > 0 ? summary : 0;
	if (rc > 0)
		cursor->old_until_s = 0;
	return rc;
}

/* Whether the sensor shows the condition now; absent if it gives no reading. */
static struct fact ask_sensor(struct reading *reading, const struct sel_event *condition)
{
	const struct bmc_request request = { .netfn = NETFN_SENSOR,
					     .command = GET_SENSOR_READING,
					     .lun = condition->generator >> 8 & 3,
					     .data = { (uint8_t)condition->number },
					     .length = 1 };
	/* A threshold has two offsets, for going low and going high, and one bit. */
	const int64_t bit =
		condition->event_type == SEL_THRESHOLD ? condition->offset / 2 : condition->offset;
	struct bmc_answer answer;
	struct error why;

	/* Another owner's number would name some other sensor of the BMC's. */
	if ((condition->generator & 0xf0ff) != BMC_ADDRESS)
		return fact_absent();
	if (!deadline_left(reading->bmc.deadline) ||
	    bmc_ask(&reading->bmc, request, &answer, &why) < 0)
		return fact_unreadable();
	/* It must be scanned, and its reading not be marked unavailable. */
	if (answer.code != BMC_DONE || answer.length < 3 + (size_t)bit / 8 ||
	    (answer.data[1] & 0x60) != 0x40)
		return fact_absent();
	return fact_of(word_at(answer.data + 2) >> bit & 1);
}

static bool has_ended(struct reading *reading, struct sel_event *event)
{
	if (!sel_event_is_condition(event))
		return false;

	const struct fact shown = ask_sensor(reading, event);

	if (shown.state == FACT_UNREADABLE && event->confirmed)
		error_set(&reading->err, "the BMC gave no reading of %s", event->sensor);
	else
		event->confirmed = fact_true(shown);
	return fact_is(shown, false);
}

static struct fact read_log(struct reading *reading)
{
	const struct bmc_request request = { .netfn = NETFN_STORAGE, .command = GET_SEL_INFO };
	struct bmc_answer info;

	if (bmc_ask(&reading->bmc, request, &info, &reading->err) < 0)
		return fact_unreadable();
	if (info.code == BMC_INVALID_COMMAND)
		return fact_absent();
	if (info.code != BMC_DONE || info.length < INFO_SIZE) {
		error_set(&reading->err, "the BMC refuses to return its info (code 0x%02x)",
			  info.code);
		return fact_unreadable();
	}

	const int rc = follow_log(reading, info.data);

	/* Without a baseline, the next run would take every record for new. */
	if (rc < 0 && !reading->sel->cursor.serial)
		return fact_unreadable();
	LIST_REMOVE_IF(event, &reading->sel->events, has_ended(reading, event));
	return fact_of(rc > 0);
}

static void read_sel(const struct reader *reader)
{
	const struct state *earlier = reader->source->earlier;
	struct facts part = { .sel.cursor = earlier->sel_cursor };
	struct reading reading = { .sel = &part.sel };

	part.sel.read =
		bmc_open(&reading.bmc, *(const struct deadline *)reader->input, &reading.err);
	if (fact_measured(part.sel.read)) {
		LIST_EACH (condition, &earlier->sel_conditions)
			*LIST_APPEND(&part.sel.events) = *condition;
		part.sel.read = read_log(&reading);
	}
	TEXT_COPY(part.sel.trouble, reading.err.text);
	reader_send(reader, &part);
}

static void sel_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct sel *sel = &reader->source->facts->sel;

	/* Otherwise its facts had arrived, and only closing the device hung. */
	if (sel->read.state == FACT_ABSENT) {
		sel->read = fact_unreadable();
		TEXT_COPY(sel->trouble, trouble->why.text);
	}
}

struct reader sel_reader(const struct deadline *end)
{
	return (struct reader){ .name = "ipmi",
				.read = read_sel,
				.missed = sel_missed,
				.input = end,
				.from_no_file = true };
}
