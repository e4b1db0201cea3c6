#include "config/counter_rules.h"

#include <string.h>

#include "base/text.h"
#include "config/data_file.h"

#define USUAL_WINDOW_S 3600

static int read_rule(struct counter_rule *rule, json_t *entry, struct error *err)
{
	const char *action = action_names[ACTION_REPAIR];
	json_int_t warn = 0;
	json_int_t fail = 0;
	json_int_t window = USUAL_WINDOW_S;
	json_int_t ceiling = 0;
	int from_zero = 0;
	int broken = 0;
	int ends_jobs = 0;
	json_error_t why;

	if (json_unpack_ex(entry, &why, 0,
			   "{s:s, s:s, s:s, s?I, s?I, s?I, s?I, s?b, s?b, s?b, s?s, s?s !}", "name",
			   &rule->name, "check", &rule->check, "text", &rule->text, "warn", &warn,
			   "fail", &fail, "window", &window, "ceiling", &ceiling, "from_zero",
			   &from_zero, "broken", &broken, "ends_jobs", &ends_jobs, "action",
			   &action, "unless", &rule->unless) < 0)
		return error_set(err, "%s", why.text);
	if (warn < 0 || fail < 0 || ceiling < 0 || window < 1 || window > INT32_MAX)
		return error_set(err,
				 "a limit is negative, or \"window\" is not a number of seconds");
	if (text_index(action_names, action) < 0)
		return error_set(err,
				 "\"action\" is not none, configure, reset_gpu, reboot or repair");
	rule->warn = warn;
	rule->fail = fail;
	rule->window_s = window;
	rule->ceiling = ceiling;
	rule->from_zero = from_zero;
	rule->ends_jobs = ends_jobs || broken;
	rule->severity = broken ? SEVERITY_BROKEN : SEVERITY_DEGRADED;
	rule->action = (enum action)text_index(action_names, action);
	return 0;
}

int counter_rules_load(struct counter_rules *rules, const char *site_path, struct error *err)
{
	*rules = (struct counter_rules){ .entries =
						 data_file_load(builtin_counters, site_path, err) };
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
