#include "parse/kernel_rules.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "config/data_file.h"

#define MOST_LINES 16

int kernel_codes_hold(const char *codes, int64_t code)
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
	} else if (strcmp(class, "evidence") == 0) {
		rule->status = STATUS_WARN;
		rule->evidence = true;
	} else if (strcmp(class, "ignore") != 0) {
		return error_set(
			err,
			"\"class\" is not ignore, evidence, warn, configure, reset_gpu, reboot or "
			"repair, or count with a \"counter\"");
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

static int read_bits(struct log_rule *rule, const char *bits, struct error *err)
{
	char *end = NULL;

	if (!bits)
		return 0;
	rule->any_bits = strtoull(bits, &end, 16);
	if (!text_after(bits, "0x") || *end || !rule->any_bits)
		return error_set(err, "\"any_bits\" is not like \"0x12\"");
	if (!rule->match.source || !strstr(rule->match.source, "(?<bits>"))
		return error_set(err, "\"any_bits\" needs a \"match\" with the group bits");
	return 0;
}

static int check_codes(const struct log_rule *rule, struct error *err)
{
	if (rule->codes && kernel_codes_hold(rule->codes, 0) < 0)
		return error_set(err, "\"codes\" is not like \"8 11 39-41\"");
	if (rule->with && kernel_codes_hold(rule->with, 0) < 0)
		return error_set(err, "\"with\" is not like \"8 11 39-41\"");
	if (rule->with &&
	    (!rule->codes || rule->match.source || rule->counter || rule->status == STATUS_OK))
		return error_set(
			err,
			"\"with\" needs \"codes\", no \"match\", and a class that warns or fails");
	return 0;
}

static int read_rule(struct log_rule *rule, json_t *object, bool compile, struct error *err)
{
	static const char *const keys[] = { "codes",    "match",   "class",  "text",  "degraded",
					    "confirm",  "counter", "on_bus", "blame", "provokable",
					    "any_bits", "with",    NULL };
	const char *class = "";
	const char *blame = NULL;
	const char *bits = NULL;
	int degraded = 0;
	int confirm = 0;
	int on_bus = 0;
	int provokable = 0;
	json_error_t why;

	if (data_file_check_keys(object, keys, err) < 0)
		return -1;
	if (json_unpack_ex(object, &why, 0,
			   "{s:s, s?s, s?s, s?s, s?b, s?b, s?s, s?b, s?s, s?b, s?s, s?s}", "class",
			   &class, "codes", &rule->codes, "match", &rule->match.source, "text",
			   &rule->text, "degraded", &degraded, "confirm", &confirm, "counter",
			   &rule->counter, "on_bus", &on_bus, "blame", &blame, "provokable",
			   &provokable, "any_bits", &bits, "with", &rule->with) < 0)
		return error_set(err, "%s", why.text);
	rule->severity = degraded ? SEVERITY_DEGRADED : SEVERITY_BROKEN;
	rule->needs_confirming = confirm;
	rule->on_bus = on_bus;
	rule->provokable = provokable;
	if (read_class(rule, class, err) < 0 || read_blame(rule, blame, err) < 0 ||
	    read_bits(rule, bits, err) < 0 || check_codes(rule, err) < 0)
		return -1;
	if (rule->status != STATUS_OK && (!rule->text || !rule->text[0]))
		return error_set(err, "\"text\" is missing");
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
	message->looks_ahead =
		strstr(message->pattern.source, "(?=") || strstr(message->pattern.source, "(?!");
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

/* After so many records, parsing is cheaper than searching the rules' text for each. */
#define RECORDS_THAT_REPAY_PARSING 100

static struct kernel_rules builtin;

bool kernel_rules_may_match(const struct kernel_rules *site, const char *text)
{
	static const char key[] = "\"starts\": \"";
	static int asked;
	const size_t length = strlen(text);

	if (site->entries || builtin.entries || ++asked > RECORDS_THAT_REPAY_PARSING)
		return true;
	for (const char *at = builtin_kernel_rules; (at = strstr(at, key));) {
		at += strlen(key);
		/* What stands before an escape is enough. */
		if (memmem(text, length, at, strcspn(at, "\"\\")))
			return true;
	}
	return false;
}

const struct kernel_rules *kernel_rules_in_use(const struct kernel_rules *site)
{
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
