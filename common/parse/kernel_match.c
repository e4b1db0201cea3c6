#include "parse/kernel_match.h"

#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "parse/kernel_user_text.h"

#define LONGEST_LEAD 400

/* Sets `read_rest` if a rule's `match` had a say. */
static struct log_rule *find_rule(const struct log_message *message, struct fact code,
				  const char *rest, bool *read_rest)
{
	LIST_EACH (rule, &message->rules) {
		if (code.state != rule->last_code.state || code.value != rule->last_code.value) {
			rule->last_code = code;
			rule->holds_last_code = rule->codes && fact_measured(code) &&
						kernel_codes_hold(rule->codes, code.value) == 1;
			rule->last_wording[0] = '\0';
		}
		if (rule->codes && !rule->holds_last_code)
			continue;
		*read_rest |= rule->match.source != NULL;
		if (!rule->match.source || pattern_matches(&rule->match, rest))
			return rule;
	}
	return NULL;
}

/* The wording is the rule's alone, so no user's text reaches the state or a drain reason. */
static const char *word(const struct log_message *message, struct log_rule *rule, struct fact code)
{
	if (rule->last_wording[0])
		return rule->last_wording;

	char wording[MESSAGE_SIZE] = "";

	if (message->label && fact_measured(code))
		TEXT_APPEND(wording, "%s %lld, ", message->label, (long long)code.value);
	TEXT_APPEND(wording, "%s", rule->text);
	TEXT_COPY(rule->last_wording, wording);
	return rule->last_wording;
}

const char *kernel_rules_locate(struct log_message *message, const char *line, const char *at)
{
	char before[LONGEST_LEAD];

	if (!message->lead.source)
		return at;
	if (at - line >= LONGEST_LEAD)
		return NULL;
	TEXT_FORMAT(before, "%.*s", (int)(at - line), line);
	return pattern_matches(&message->lead, before) ? line + pattern_match_start(&message->lead)
						       : NULL;
}

/* What follows `starts`, if `text` begins as the message does. */
static const char *after_start(struct log_message *message, const char *text, struct device *device)
{
	if (!message->lead.source)
		return text_after(text, message->starts);

	const char *at = strstr(text, message->starts);

	if (!at || kernel_rules_locate(message, text, at) != text)
		return NULL;

	/* The lead was matched on a copy, so its address is looked for again. */
	for (const char *space = text; space < at && !device->pci.known; space++)
		if (*space == ' ')
			pci_parse_prefix(space + 1, &device->pci);
	return at + strlen(message->starts);
}

static struct fact captured_number(const struct pattern *pattern, const char *name)
{
	char digits[32];
	int64_t number = 0;

	return pattern_group(pattern, name, digits, sizeof(digits)) &&
			       text_to_integer(digits, &number)
		       ? fact_of(number)
		       : fact_absent();
}

/* `reach` gets how much of the text the verdict rests on. */
static bool judge(struct log_message *message, const char *whole, struct log_event *event,
		  size_t *reach)
{
	struct finding *verdict = &event->verdict;
	struct device device = { .kind = message->device };
	const char *text = after_start(message, whole, &device);
	char group[DEVICE_NAME_SIZE];

	if (!text || !pattern_matches(&message->pattern, text))
		return false;
	if (pattern_group(&message->pattern, "pci", group, sizeof(group)))
		pci_parse_prefix(group, &device.pci);
	if (pattern_group(&message->pattern, "name", group, sizeof(group)))
		TEXT_COPY(device.name, group);
	*event = (struct log_event){ .verdict.device = device };

	const struct fact code = captured_number(&message->pattern, "code");
	const struct fact count = fact_or(captured_number(&message->pattern, "count"), fact_of(1));

	const char *rest = text + pattern_match_end(&message->pattern);
	bool read_rest = message->looks_ahead;
	struct log_rule *rule = find_rule(message, code, rest, &read_rest);

	*reach = read_rest ? strlen(whole) : (size_t)(rest - whole);
	if (!rule || rule->status == STATUS_OK)
		return true;
	memcpy(verdict->message, word(message, rule, code), sizeof(verdict->message));
	TEXT_COPY(verdict->check, message->check);
	verdict->status = rule->status;
	verdict->action = rule->action;
	verdict->severity = rule->severity;
	event->blame = rule->blame;
	event->needs_confirming = rule->needs_confirming;
	event->provokable = rule->provokable;
	verdict->on_bus = rule->on_bus;
	TEXT_COPY(event->counter, rule->counter ? rule->counter : "");
	event->count = count.value < 0 || count.value > INT32_MAX ? INT32_MAX : count.value;
	return true;
}

/* Masking every line of a storm of Xids would take longer than all the rest. */
bool kernel_rules_match(struct log_message *message, const char *text, struct log_event *event)
{
	char masked[KERNEL_MESSAGE_SIZE];
	size_t reach = 0;

	if (!judge(message, text, event, &reach) || kernel_message_is_users(text))
		return false;
	if (!kernel_may_have_user_text(text, reach))
		return true;
	kernel_mask_user_text(text, masked);
	return judge(message, masked, event, &reach);
}
