#include "parse/kmsg.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "parse/kernel_match.h"

#define LEVELS 8

static const char *parse_field(const char *text, int64_t *value)
{
	if (!text || !isdigit((unsigned char)*text) || !text_leading_integer(text, value))
		return NULL;
	text += strspn(text, "0123456789");
	return *text == ',' ? text + 1 : NULL;
}

bool kmsg_parse_record(const char *line, struct kmsg_record *record)
{
	int64_t priority = 0;
	int64_t microseconds = 0;
	const char *flags = parse_field(
		parse_field(parse_field(line, &priority), &record->sequence), &microseconds);
	const char *end = flags && *flags && strchr("-c+", *flags) ? strchr(flags, ';') : NULL;

	if (!end || record->sequence == INT64_MAX)
		return false;
	record->from_kernel = priority < LEVELS;
	record->time_s = microseconds / 1000000;
	record->text = end + 1;
	return true;
}

void kmsg_judge_record(const struct kmsg_record *record, const struct kernel_rules *rules,
		       struct facts *facts)
{
	struct log_event event;

	if (!record->from_kernel || !kernel_rules_may_match(rules, record->text))
		return;
	rules = kernel_rules_in_use(rules);
	LIST_EACH (message, rules) {
		if (kernel_rules_match(message, record->text, &event) && event.count) {
			event.sequence = fact_of(record->sequence);
			event.first_time_s = event.time_s = fact_of(record->time_s);
			facts_add_event(facts, &event);
			return;
		}
	}
}
