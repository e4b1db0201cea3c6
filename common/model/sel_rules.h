/* What the records of IPMI's system event log mean. The codes are those of tables 42-1 to 42-3 in
 * version 2.0 of the specification. */
#pragma once

#include "model/finding.h"

#define SEL_ANY_SENSOR 0
#define SEL_THRESHOLD 0x01
#define SEL_SENSOR_SPECIFIC 0x6f

struct sel_sensor_type {
	int64_t code;
	const char *name;     /* as ipmitool and FreeIPMI print it */
	const char *nickname; /* starts the name of such a sensor in a finding */
};

enum sel_kind {
	SEL_EVENT,     /* it happened, and a deassertion does not undo it */
	SEL_CONDITION, /* it holds until it is deasserted, or its sensor no longer shows it */
	SEL_ALL_CLEAR, /* it ends its sensor's conditions */
};

struct sel_rule {
	int64_t sensor_type;
	int64_t event_type;
	int64_t offset;
	enum sel_kind kind;
	enum action action;        /* ACTION_NONE if it only warns */
	const char *text;          /* ipmitool's */
	const char *freeipmi_text; /* where that starts otherwise */
	enum severity severity;
};

/* Each is NULL past the end of its table. The first rule that matches a record holds. */
const struct sel_sensor_type *sel_sensor_type_at(size_t index);
const struct sel_rule *sel_rule_at(size_t index);

/* Each is NULL for what is not judged. */
const struct sel_sensor_type *sel_sensor_type_find(int64_t code);
const struct sel_rule *sel_rule_find(int64_t sensor_type, int64_t event_type, int64_t offset);

/* Whether a finding's message starts with the words of a rule that can fail. */
bool sel_rules_word_failure(const char *message);
