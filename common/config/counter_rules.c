#include "config/counter_rules.h"

#include <string.h>

#include "base/text.h"
#include "config/data_file.h"

#define USUAL_WINDOW_S 3600

static struct counter_rule rule_of(const struct counter_entry *entry)
{
	return (struct counter_rule){
		.name = entry->name,
		.check = entry->check,
		.text = entry->text,
		.unless = entry->unless,
		.warn = entry->warn,
		.fail = entry->fail,
		.window_s = entry->window ? entry->window : USUAL_WINDOW_S,
		.ceiling = entry->ceiling,
		.from_zero = entry->from_zero,
		.ends_jobs = entry->ends_jobs || entry->broken,
		.severity = entry->broken ? SEVERITY_BROKEN : SEVERITY_DEGRADED,
		.action = entry->action ? (enum action)text_index(action_names, entry->action)
					: ACTION_REPAIR,
	};
}

static int read_rule(struct counter_rule *rule, json_t *object, struct error *err)
{
	struct counter_entry entry = { .window = USUAL_WINDOW_S };
	json_error_t why;

	if (json_unpack_ex(object, &why, 0,
			   "{s:s, s:s, s:s, s?I, s?I, s?I, s?I, s?b, s?b, s?b, s?s, s?s !}", "name",
			   &entry.name, "check", &entry.check, "text", &entry.text, "warn",
			   &entry.warn, "fail", &entry.fail, "window", &entry.window, "ceiling",
			   &entry.ceiling, "from_zero", &entry.from_zero, "broken", &entry.broken,
			   "ends_jobs", &entry.ends_jobs, "action", &entry.action, "unless",
			   &entry.unless) < 0)
		return error_set(err, "%s", why.text);
	if (entry.warn < 0 || entry.fail < 0 || entry.ceiling < 0 || entry.window < 1 ||
	    entry.window > INT32_MAX)
		return error_set(err,
				 "a limit is negative, or \"window\" is not a number of seconds");
	if (entry.action && text_index(action_names, entry.action) < 0)
		return error_set(err,
				 "\"action\" is not none, configure, reset_gpu, reboot or repair");
	*rule = rule_of(&entry);
	return 0;
}

int counter_rules_load(struct counter_rules *rules, const char *site_path, struct error *err)
{
	*rules = (struct counter_rules){ .entries = NULL };
	if (!site_path[0]) {
		for (const struct counter_entry *entry = builtin_counter_entries; entry->name;
		     entry++)
			*LIST_APPEND(rules) = rule_of(entry);
		return 0;
	}
	rules->entries = data_file_load(builtin_counters, site_path, err);
	for (size_t i = 0; i < json_array_size(rules->entries); i++) {
		json_t *entry = json_array_get(rules->entries, i);

		if (read_rule(LIST_APPEND(rules), entry, err) < 0)
			return error_prefix(err, "%s: %s", site_path,
					    data_file_string(entry, "name"));
	}
	return rules->entries ? 0 : -1;
}

static void adjust(int64_t *limit, const struct config *config, const char *rule, const char *key)
{
	char name[MESSAGE_SIZE];

	TEXT_FORMAT(name, "%s.%s", rule, key);
	*limit = config_for_name(&config->counter_limits, name, fact_of(*limit)).value;
}

void counter_rules_adjust(struct counter_rules *rules, const struct config *config)
{
	for (size_t i = 0; config->counter_limits.count && i < rules->count; i++) {
		struct counter_rule *rule = &rules->items[i];

		adjust(&rule->warn, config, rule->name, "warn");
		adjust(&rule->fail, config, rule->name, "fail");
		adjust(&rule->window_s, config, rule->name, "window");
	}
}

void counter_rules_free(struct counter_rules *rules)
{
	LIST_FREE(rules);
	json_decref(rules->entries);
	rules->entries = NULL;
}

const struct counter_rule *counter_rules_find(const struct counter_rules *rules, const char *name)
{
	LIST_EACH (rule, rules) {
		const char *rest = text_after(name, rule->name);

		if (rest && (!*rest || *rest == '.'))
			return rule;
	}
	return NULL;
}
