#include "check/judge.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static struct finding *add(const struct judge *judge, enum status status)
{
	struct finding *finding = LIST_APPEND(judge->findings);

	TEXT_COPY(finding->check, judge->check->name);
	finding->status = status;
	finding->device = judge->device;
	finding->action = status == STATUS_FAIL ? judge->check->action : ACTION_NONE;
	finding->severity = judge->check->severity;
	finding->event = judge->check->traits & CHECK_EVENT;
	finding->fleeting = judge->check->traits & CHECK_CONFIRM;
	finding->excused = judge->check->traits & CHECK_NO_OFFENCE;
	finding->like_reset = judge->check->traits & CHECK_LIKE_RESET;
	finding->on_bus = judge->check->traits & CHECK_ON_BUS;
	return finding;
}

void judge_pass(const struct judge *judge)
{
	add(judge, STATUS_OK);
}

void judge_pass_if_open(const struct judge *judge)
{
	if (!faults_find(&judge->evidence->earlier->faults, add(judge, STATUS_OK)))
		judge->findings->count--;
}

void judge_pass_vanished(const struct judge *judge)
{
	LIST_EACH (fault, &judge->evidence->earlier->faults)
		if (strcmp(fault->finding.check, judge->check->name) == 0 &&
		    !findings_worst_like(judge->findings, &fault->finding))
			add(judge, STATUS_OK)->device = fault->finding.device;
}

static void set_message(struct finding *finding, const char *text)
{
	static const char cut[] = "...";

	if (!TEXT_FORMAT(finding->message, "%s", text))
		memcpy(finding->message + sizeof(finding->message) - sizeof(cut), cut, sizeof(cut));
}

#define DEFINE_VERDICT(name, status)                                             \
	struct finding *name(const struct judge *judge, const char *format, ...) \
	{                                                                        \
		struct finding *finding = add(judge, status);                    \
		char whole[MESSAGE_SIZE + 1];                                    \
		va_list args;                                                    \
                                                                                 \
		va_start(args, format);                                          \
		vsnprintf(whole, sizeof(whole), format, args);                   \
		va_end(args);                                                    \
		set_message(finding, whole);                                     \
		return finding;                                                  \
	}

DEFINE_VERDICT(judge_warn, STATUS_WARN)
DEFINE_VERDICT(judge_fail, STATUS_FAIL)
DEFINE_VERDICT(judge_unknown, STATUS_UNKNOWN)

bool judge_has(const struct judge *judge, struct fact fact, const char *what)
{
	if (fact.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot read %s", what);
	return fact_measured(fact);
}

struct judge judge_for_part(const struct judge *judge, const char *name)
{
	struct judge part = *judge;

	part.device = host_device(name);
	return part;
}

bool judge_has_expected(const struct judge *judge, bool is_set, struct fact fact, const char *what)
{
	if (!is_set || (fact.state == FACT_ABSENT && judge->evidence->thorough))
		judge_pass_if_open(judge);
	return is_set && (judge->evidence->thorough || judge->evidence->saved_text) &&
	       judge_has(judge, fact, what);
}
