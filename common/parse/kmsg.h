/* Records in the format of /dev/kmsg: "priority,sequence,microseconds,flags;text". */
#pragma once

#include "parse/kernel_rules.h"

/* A read into a smaller buffer than the record loses the record. */
#define KMSG_RECORD_SIZE 8192

struct kmsg_record {
	bool from_kernel; /* anyone who may write to the log gets another facility */
	int64_t sequence;
	int64_t time_s;
	const char *text;
};

bool kmsg_parse_record(const char *line, struct kmsg_record *record);

/* Add the event, if any, that the rules make of a record. */
void kmsg_judge_record(const struct kmsg_record *record, const struct kernel_rules *rules,
		       struct facts *facts);
