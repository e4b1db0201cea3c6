#include "parse/kernel_match.h"

#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "parse/kernel_user_text.h"

#define LONGEST_LEAD 400
/* Records of one cause come within milliseconds, unless the driver has to wait for a lock. */
#define TOGETHER_S 10

static bool fits(struct log_rule *rule, const char *rest)
{
	char bits[32];

	if (!pattern_matches(&rule->match, rest))
		return false;
	return !rule->any_bits || (pattern_group(&rule->match, "bits", bits, sizeof(bits)) &&
				   strtoull(bits, NULL, 16) & rule->any_bits);
}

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
		if (rule->with || (rule->codes && !rule->holds_last_code))
			continue;
		*read_rest |= rule->match.source != NULL;
		if (!rule->match.source || fits(rule, rest))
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
	if (!message->lead.source)
		return at;
	if (at - line >= LONGEST_LEAD)
		return NULL;
	return pattern_find(&message->lead, line, (size_t)(at - line), 0)
		       ? line + pattern_match_start(&message->lead)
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

	/* An address in the lead needs no group. */
	for (const char *space = text; space < at && !device->pci.known; space++)
		if (*space == ' ')
			pci_parse_prefix(space + 1, &device->pci);
	return at + strlen(message->starts);
}

/* A group of the pattern or the lead, which have both just matched. */
static bool captured(const struct log_message *message, const char *name, char *text, size_t size)
{
	return pattern_group(&message->pattern, name, text, size) ||
	       (message->lead.source && pattern_group(&message->lead, name, text, size));
}

static struct fact captured_number(const struct log_message *message, const char *name)
{
	char digits[32];
	int64_t number = 0;

	return captured(message, name, digits, sizeof(digits)) && text_to_integer(digits, &number)
		       ? fact_of(number)
		       : fact_absent();
}

static void apply(const struct log_message *message, struct log_rule *rule, struct fact code,
		  struct log_event *event)
{
	struct finding *verdict = &event->verdict;

	memcpy(verdict->message, word(message, rule, code), sizeof(verdict->message));
	TEXT_COPY(verdict->check, message->check);
	verdict->status = rule->status;
	verdict->action = rule->action;
	verdict->severity = rule->severity;
	event->blame = rule->blame;
	event->needs_confirming = rule->needs_confirming;
	event->provokable = rule->provokable;
	verdict->on_bus = rule->on_bus;
	/* Evidence is a count that no counter rule judges. */
	TEXT_COPY(event->counter, rule->counter || rule->evidence ? rule->text : "");
}

/* `reach` gets how much of the text the verdict rests on. */
static bool judge(struct log_message *message, const char *whole, struct log_event *event,
		  size_t *reach)
{
	struct device device = { .kind = message->device };
	const char *text = after_start(message, whole, &device);
	char group[DEVICE_NAME_SIZE];

	if (!text || !pattern_matches(&message->pattern, text))
		return false;
	if (captured(message, "pci", group, sizeof(group)))
		pci_parse_prefix(group, &device.pci);
	if (captured(message, "name", group, sizeof(group)))
		TEXT_COPY(device.name, group);
	*event = (struct log_event){ .verdict.device = device };

	const struct fact code = captured_number(message, "code");
	const struct fact count = fact_or(captured_number(message, "count"), fact_of(1));

	const char *rest = text + pattern_match_end(&message->pattern);
	bool read_rest = message->looks_ahead;
	struct log_rule *rule = find_rule(message, code, rest, &read_rest);

	*reach = read_rest ? strlen(whole) : (size_t)(rest - whole);
	if (!rule || rule->status == STATUS_OK)
		return true;
	apply(message, rule, code, event);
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

/* The code that `word` put in the event's message, if it is one of `codes`. */
static struct fact code_among(const struct log_message *message, const struct log_event *event,
			      const char *codes)
{
	const char *rest = text_after(event->verdict.message, message->label);
	int64_t code = 0;

	return rest && *rest == ' ' && text_leading_integer(rest + 1, &code) &&
			       kernel_codes_hold(codes, code) == 1
		       ? fact_of(code)
		       : fact_absent();
}

/* Saved text has no times, so there any record of the device in that boot counts. */
static bool came_with(const struct log_message *message, const struct facts *facts,
		      const struct log_event *event, const char *codes)
{
	LIST_EACH (other, &facts->events)
		if (finding_same_subject(&other->verdict, &event->verdict) &&
		    fact_measured(code_among(message, other, codes)) &&
		    (!event->verdict.boots || event->verdict.boots & other->verdict.boots) &&
		    event->first_time_s.value >= other->first_time_s.value - TOGETHER_S &&
		    event->time_s.value - TOGETHER_S <= other->time_s.value)
			return true;
	return false;
}

static void relate(const struct log_message *message, struct log_event *event,
		   const struct facts *facts)
{
	LIST_EACH (rule, &message->rules) {
		const struct fact code =
			rule->codes ? code_among(message, event, rule->codes) : fact_absent();

		if (rule->codes && !fact_measured(code))
			continue;
		/* A rule in front has had its say. */
		if (!rule->with && !rule->match.source)
			return;
		if (rule->with && came_with(message, facts, event, rule->with)) {
			/* Its wording may be that of another of its codes. */
			rule->last_wording[0] = '\0';
			apply(message, rule, code, event);
			return;
		}
	}
}

void kernel_rules_relate(const struct kernel_rules *rules, struct facts *facts)
{
	LIST_EACH (event, &facts->events)
		LIST_EACH (message, kernel_rules_in_use(rules))
			if (message->label && strcmp(message->check, event->verdict.check) == 0)
				relate(message, event, facts);
}
