/* What a BMC's system event log (SEL) says. */
#pragma once

#include "model/sel_rules.h"

/* The assertions of one thing by one sensor. */
struct sel_event {
	char sensor[DEVICE_NAME_SIZE]; /* one word: "fan#0x30", or "fan#FAN1" in saved text */
	int64_t generator;             /* the sensor's owner and LUN, as a record has them */
	int64_t number;
	int64_t sensor_type;
	int64_t event_type;
	int64_t offset;
	int64_t record; /* the id of the latest */
	int64_t count;
	bool confirmed; /* a condition that its sensor showed, when the BMC last answered for it */
};

struct sel_events {
	LIST_OF(struct sel_event);
};

/* How far the log has been read. A zeroed cursor asks for a baseline. */
struct sel_cursor {
	int64_t serial;      /* rises with each change, so that a run can tell its reading is old */
	struct fact record;  /* the id of the last one; absent if the log was empty */
	int64_t checksum;    /* of that record, as ids are used again */
	int64_t dated_s;     /* the last date that was read, by the BMC's clock */
	int64_t old_until_s; /* while the log is read anew: what is dated no later has been judged
			      */
	int64_t summary; /* a checksum of the log's info when it had been read to its end, or 0 */
	bool full;
	bool wraps; /* it has taken records while it was full */
};

#define SEL_CURSOR_FIELDS(type, member, prefix)                                       \
	FIELD(type, member.serial, prefix "serial", FIELD_INTEGER),                   \
		FIELD(type, member.record, prefix "record", FIELD_FACT),              \
		FIELD(type, member.checksum, prefix "checksum", FIELD_INTEGER),       \
		FIELD(type, member.dated_s, prefix "dated_s", FIELD_INTEGER),         \
		FIELD(type, member.old_until_s, prefix "old_until_s", FIELD_INTEGER), \
		FIELD(type, member.summary, prefix "summary", FIELD_INTEGER),         \
		FIELD(type, member.full, prefix "full", FIELD_BOOL),                  \
		FIELD(type, member.wraps, prefix "wraps", FIELD_BOOL)

struct sel {
	/* 1 if it was read to its end, and 0 if only in part; absent if there is no log. */
	struct fact read;
	char trouble[MESSAGE_SIZE / 2]; /* why the BMC was asked no further */
	struct sel_cursor cursor;       /* its serial is still that of the state's */
	struct sel_events events;       /* those that are new, and every condition that holds */
};

extern const struct field sel_event_fields[];

/* NULL if it is not judged. */
const struct sel_rule *sel_event_rule(const struct sel_event *event);
bool sel_event_is_condition(const struct sel_event *event);

/* Name its sensor by its type and `label`. */
void sel_event_name(struct sel_event *event, const char *label);

/* Take in the log's next record. Past MOST_DEVICES a failure takes the place of a warning. */
void sel_apply(struct sel_events *events, const struct sel_event *record, bool deasserted);

/* Nothing but a deassertion would end these, and a reboot or a cleared log can lose that. */
void sel_forget_unconfirmed(struct sel_events *conditions);

/* Its part of the facts' JSON form. A document that has a reading replaces the earlier one. */
void sel_encode(json_t *document, const struct sel *sel);
int sel_merge(struct sel *sel, const json_t *document, struct error *err);
