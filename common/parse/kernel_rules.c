#include "parse/kernel_rules.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "config/data_file.h"

#define MOST_LINES 16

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
	} else if (strcmp(class, "warn") == 0) {
		rule->status = STATUS_WARN;
	} else if (strcmp(class, "ignore") != 0) {
		return error_set(
			err,
			"\"class\" is not ignore, warn, configure, reset_gpu, reboot or repair");
	}
	return 0;
}

static int read_rule(struct log_rule *rule, json_t *object, bool compile, struct error *err)
{
	static const char *const keys[] = { "codes",    "match",   "class", "text",
					    "degraded", "confirm", NULL };
	const char *class = "";
	int degraded = 0;
	int confirm = 0;
	json_error_t why;

	if (data_file_check_keys(object, keys, err) < 0)
		return -1;
	if (json_unpack_ex(object, &why, 0, "{s:s, s?s, s?s, s?s, s?b, s?b}", "class", &class,
			   "codes", &rule->codes, "match", &rule->match.source, "text", &rule->text,
			   "degraded", &degraded, "confirm", &confirm) < 0)
		return error_set(err, "%s", why.text);
	rule->severity = degraded ? SEVERITY_DEGRADED : SEVERITY_BROKEN;
	rule->needs_confirming = confirm;
	if (read_class(rule, class, err) < 0)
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
					    "pattern", "lines", "rules",  NULL };
	const char *device = "";
	json_t *rules = NULL;
	int lines = 1;
	json_error_t why;

	if (data_file_check_keys(entry, keys, err) < 0)
		return -1;
	if (json_unpack_ex(entry, &why, 0, "{s:s, s:s, s:s, s:s, s:o, s?s, s?i}", "check",
			   &message->check, "device", &device, "starts", &message->starts,
			   "pattern", &message->pattern.source, "rules", &rules, "label",
			   &message->label, "lines", &lines) < 0)
		return error_set(err, "%s", why.text);

	const struct check *check = check_find(message->check);
	const int kind = text_index(device_kind_names, device);

	if (!check || !(check->traits & CHECK_LOG_RULES))
		return error_set(err,
				 "\"check\" is not one that reads the kernel log, like kernel.log");
	if (kind < 0)
		return error_set(err, "\"device\" is not node, gpu, nic, switch or nvswitch");
	if (!message->starts[0] || !json_is_array(rules) || lines < 1 || lines > MOST_LINES)
		return error_set(
			err,
			"expected text in \"starts\", an array of \"rules\", and 1 to %d \"lines\"",
			MOST_LINES);
	message->device = (enum device_kind)kind;
	message->name = data_file_string(entry, "name");
	message->lines = lines;
	message->pattern.anchor = PATTERN_AT_START;
	for (size_t i = 0; i < json_array_size(rules); i++)
		if (read_rule(LIST_APPEND(&message->rules), json_array_get(rules, i), compile,
			      err) < 0)
			return error_prefix(err, "rule %zu", i + 1);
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

void kernel_rules_free(struct kernel_rules *rules)
{
	LIST_EACH (message, rules) {
		LIST_EACH (rule, &message->rules)
			pattern_free(&rule->match);
		LIST_FREE(&message->rules);
		pattern_free(&message->pattern);
	}
	LIST_FREE(rules);
	json_decref(rules->entries);
	rules->entries = NULL;
}

static const struct log_rule *find_rule(const struct log_message *message, struct fact code,
					const char *rest)
{
	LIST_EACH (rule, &message->rules)
		if ((!rule->codes ||
		     (fact_measured(code) && codes_hold(rule->codes, code.value) == 1)) &&
		    (!rule->match.source || pattern_matches(&rule->match, rest)))
			return rule;
	return NULL;
}

bool kernel_rules_match(struct log_message *message, const char *text, struct log_event *event)
{
	struct finding *verdict = &event->verdict;
	struct fact code = fact_absent();
	char wording[MESSAGE_SIZE] = "";
	char group[32];

	text = text_after(text, message->starts);
	if (!text || !pattern_matches(&message->pattern, text))
		return false;
	*event = (struct log_event){ .verdict.device.kind = message->device };
	if (pattern_group(&message->pattern, "pci", group, sizeof(group)))
		pci_parse_prefix(group, &verdict->device.pci);
	if (pattern_group(&message->pattern, "code", group, sizeof(group)) &&
	    text_to_integer(group, &code.value))
		code.state = FACT_MEASURED;

	const struct log_rule *rule =
		find_rule(message, code, text + pattern_match_end(&message->pattern));

	if (!rule || rule->status == STATUS_OK)
		return true;
	/* The wording is the rule's alone, so no user's text reaches the state or a drain reason.
	 */
	if (message->label && fact_measured(code))
		TEXT_APPEND(wording, "%s %lld, ", message->label, (long long)code.value);
	TEXT_APPEND(wording, "%s", rule->text);
	TEXT_COPY(verdict->message, wording);
	TEXT_COPY(verdict->check, message->check);
	verdict->status = rule->status;
	verdict->action = rule->action;
	verdict->severity = rule->severity;
	event->needs_confirming = rule->needs_confirming;
	event->count = 1;
	return true;
}
