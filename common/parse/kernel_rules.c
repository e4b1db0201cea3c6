#include "parse/kernel_rules.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "config/data_file.h"

#define MOST_LINES 16
#define LONGEST_LEAD 400

/* Returns -1 if `codes` is malformed, else whether it holds `code`. */
static int codes_hold(const char *codes, int64_t code)
{
	int found = 0;

	while (*codes) {
		char *end = NULL;

		if (!isdigit((unsigned char)*codes))
			return -1;

		const long long first = strtoll(codes, &end, 10);
		const long long last = end[0] == '-' && isdigit((unsigned char)end[1])
					       ? strtoll(end + 1, &end, 10)
					       : first;

		if (last < first)
			return -1;
		found |= code >= first && code <= last;
		codes = end + strspn(end, " ");
	}
	return found;
}

static int read_class(struct log_rule *rule, const char *class, struct error *err)
{
	const int action = text_index(action_names, class);

	if (action > ACTION_NONE) {
		rule->status = STATUS_FAIL;
		rule->action = (enum action)action;
	} else if (strcmp(class, "warn") == 0 || (strcmp(class, "count") == 0 && rule->counter)) {
		rule->status = STATUS_WARN;
	} else if (strcmp(class, "ignore") != 0) {
		return error_set(
			err,
			"\"class\" is not ignore, warn, configure, reset_gpu, reboot or repair, "
			"or count with a \"counter\"");
	}
	if (rule->counter && strcmp(class, "count") != 0)
		return error_set(err, "a \"counter\" needs the class count");
	if (rule->counter)
		rule->text = rule->counter;
	return 0;
}

static int read_blame(struct log_rule *rule, const char *name, struct error *err)
{
	const int usual = rule->status == STATUS_FAIL ? BLAME_HARDWARE : BLAME_UNCLEAR;
	const int blame = name ? text_index(blame_names, name) : usual;

	if (blame < 0)
		return error_set(err, "\"blame\" is not hardware, application or unclear");
	rule->blame = (enum blame)blame;
	return 0;
}

static int read_rule(struct log_rule *rule, json_t *object, bool compile, struct error *err)
{
	static const char *const keys[] = { "codes",   "match",   "class",  "text",  "degraded",
					    "confirm", "counter", "on_bus", "blame", NULL };
	const char *class = "";
	const char *blame = NULL;
	int degraded = 0;
	int confirm = 0;
	int on_bus = 0;
	json_error_t why;

	if (data_file_check_keys(object, keys, err) < 0)
		return -1;
	if (json_unpack_ex(object, &why, 0, "{s:s, s?s, s?s, s?s, s?b, s?b, s?s, s?b, s?s}",
			   "class", &class, "codes", &rule->codes, "match", &rule->match.source,
			   "text", &rule->text, "degraded", &degraded, "confirm", &confirm,
			   "counter", &rule->counter, "on_bus", &on_bus, "blame", &blame) < 0)
		return error_set(err, "%s", why.text);
	rule->severity = degraded ? SEVERITY_DEGRADED : SEVERITY_BROKEN;
	rule->needs_confirming = confirm;
	rule->on_bus = on_bus;
	if (read_class(rule, class, err) < 0 || read_blame(rule, blame, err) < 0)
		return -1;
	if (rule->status != STATUS_OK && (!rule->text || !rule->text[0]))
		return error_set(err, "\"text\" is missing");
	if (rule->codes && codes_hold(rule->codes, 0) < 0)
		return error_set(err, "\"codes\" is not like \"8 11 39-41\"");
	return compile && rule->match.source ? pattern_compile(&rule->match, err) : 0;
}

static int read_message(struct log_message *message, json_t *entry, bool compile, struct error *err)
{
	static const char *const keys[] = { "name",    "check", "device", "label", "starts",
					    "pattern", "lines", "rules",  "lead",  NULL };
	const char *device = "";
	json_t *rules = NULL;
	int lines = 1;
	json_error_t why;

	if (data_file_check_keys(entry, keys, err) < 0)
		return -1;
	if (json_unpack_ex(entry, &why, 0, "{s:s, s:s, s:s, s:s, s:o, s?s, s?i, s?s}", "check",
			   &message->check, "device", &device, "starts", &message->starts,
			   "pattern", &message->pattern.source, "rules", &rules, "label",
			   &message->label, "lines", &lines, "lead", &message->lead.source) < 0)
		return error_set(err, "%s", why.text);

	const struct check *check = check_find(message->check);
	const int kind = text_index(device_kind_names, device);

	if (!check || !(check->traits & CHECK_LOG_RULES))
		return error_set(err,
				 "\"check\" is not one that reads the kernel log, like kernel.log");
	if (kind < 0)
		return error_set(
			err,
			"\"device\" is not node, gpu, nic, switch or nvswitch, or pci or host");
	if (!message->starts[0] || !json_is_array(rules) || lines < 1 || lines > MOST_LINES)
		return error_set(
			err,
			"expected text in \"starts\", an array of \"rules\", and 1 to %d \"lines\"",
			MOST_LINES);
	message->device = (enum device_kind)kind;
	message->name = data_file_string(entry, "name");
	message->lines = lines;
	message->pattern.anchor = PATTERN_AT_START;
	message->lead.anchor = PATTERN_AT_END;
	for (size_t i = 0; i < json_array_size(rules); i++)
		if (read_rule(LIST_APPEND(&message->rules), json_array_get(rules, i), compile,
			      err) < 0)
			return error_prefix(err, "rule %zu", i + 1);
	if (compile && message->lead.source && pattern_compile(&message->lead, err) < 0)
		return -1;
	return compile ? pattern_compile(&message->pattern, err) : 0;
}

int kernel_rules_init(struct kernel_rules *rules, json_t *entries, bool compile, struct error *err)
{
	*rules = (struct kernel_rules){ .entries = entries };
	for (size_t i = 0; i < json_array_size(entries); i++) {
		json_t *entry = json_array_get(entries, i);

		if (read_message(LIST_APPEND(rules), entry, compile, err) < 0)
			return error_prefix(err, "%s", data_file_string(entry, "name"));
	}
	return 0;
}

const struct kernel_rules *kernel_rules_in_use(const struct kernel_rules *site)
{
	static struct kernel_rules builtin;
	struct error never;

	if (!site->entries && !builtin.entries)
		kernel_rules_init(&builtin, data_file_load(builtin_kernel_rules, "", &never), false,
				  &never);
	return site->entries ? site : &builtin;
}

void kernel_rules_free(struct kernel_rules *rules)
{
	LIST_EACH (message, rules) {
		LIST_EACH (rule, &message->rules)
			pattern_free(&rule->match);
		LIST_FREE(&message->rules);
		pattern_free(&message->pattern);
		pattern_free(&message->lead);
	}
	LIST_FREE(rules);
	json_decref(rules->entries);
	rules->entries = NULL;
}

static struct log_rule *find_rule(const struct log_message *message, struct fact code,
				  const char *rest)
{
	LIST_EACH (rule, &message->rules) {
		if (code.state != rule->last_code.state || code.value != rule->last_code.value) {
			rule->last_code = code;
			rule->holds_last_code = rule->codes && fact_measured(code) &&
						codes_hold(rule->codes, code.value) == 1;
			rule->last_wording[0] = '\0';
		}
		if ((!rule->codes || rule->holds_last_code) &&
		    (!rule->match.source || pattern_matches(&rule->match, rest)))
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

bool kernel_rules_match(struct log_message *message, const char *text, struct log_event *event)
{
	struct finding *verdict = &event->verdict;
	struct device device = { .kind = message->device };
	char group[DEVICE_NAME_SIZE];

	text = after_start(message, text, &device);
	if (!text || !pattern_matches(&message->pattern, text))
		return false;
	if (pattern_group(&message->pattern, "pci", group, sizeof(group)))
		pci_parse_prefix(group, &device.pci);
	if (pattern_group(&message->pattern, "name", group, sizeof(group)))
		TEXT_COPY(device.name, group);
	*event = (struct log_event){ .verdict.device = device };

	const struct fact code = captured_number(&message->pattern, "code");
	const struct fact count = fact_or(captured_number(&message->pattern, "count"), fact_of(1));

	struct log_rule *rule =
		find_rule(message, code, text + pattern_match_end(&message->pattern));

	if (!rule || rule->status == STATUS_OK)
		return true;
	memcpy(verdict->message, word(message, rule, code), sizeof(verdict->message));
	TEXT_COPY(verdict->check, message->check);
	verdict->status = rule->status;
	verdict->action = rule->action;
	verdict->severity = rule->severity;
	event->blame = rule->blame;
	event->needs_confirming = rule->needs_confirming;
	verdict->on_bus = rule->on_bus;
	TEXT_COPY(event->counter, rule->counter ? rule->counter : "");
	event->count = count.value < 0 || count.value > INT32_MAX ? INT32_MAX : count.value;
	return true;
}
