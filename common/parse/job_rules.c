#include "parse/job_rules.h"

#include "base/prefilter.h"
#include "base/text.h"
#include "config/data_file.h"
#include "model/explanation.h"

static int read_rule(struct job_rule *rule, json_t *entry, struct error *err)
{
	static const char *const roles[] = { "ended", "waited", "vague", "own", NULL };
	struct error_meaning *meaning = &rule->meaning;
	const char *name = NULL;
	const char *cause = job_cause_names[CAUSE_UNKNOWN];
	const char *role = roles[ROLE_OWN];
	const char *action = action_names[ACTION_NONE];
	json_t *has = NULL;
	json_error_t why;

	if (json_unpack_ex(entry, &why, JSON_STRICT, "{s:s, s:o, s?s, s?s, s?s, s?s, s?s, s?s}",
			   "name", &name, "has", &has, "match", &rule->match.source, "cause",
			   &cause, "role", &role, "action", &action, "text", &meaning->text,
			   "advice", &meaning->advice) < 0)
		return error_set(err, "%s", why.text);
	if (text_index(job_cause_names, cause) < 0 || text_index(roles, role) < 0 ||
	    text_index(action_names, action) < 0)
		return error_set(err, "unknown \"cause\", \"role\" or \"action\"");
	if (!json_array_size(has) || !meaning->text != !meaning->advice)
		return error_set(
			err,
			"expected an array \"has\", and both \"text\" and \"advice\" or neither");
	for (size_t i = 0; i < json_array_size(has); i++)
		if (json_string_length(json_array_get(has, i)) < PREFILTER_SHORTEST)
			return error_set(err, "each of \"has\" needs %d characters",
					 PREFILTER_SHORTEST);
	rule->has = has;
	rule->ignored = !meaning->text;
	meaning->cause = (enum job_cause)text_index(job_cause_names, cause);
	meaning->role = (enum error_role)text_index(roles, role);
	meaning->action = (enum action)text_index(action_names, action);
	return 0;
}

int job_rules_init(struct job_rules *rules, json_t *entries, struct error *err)
{
	*rules = (struct job_rules){ .entries = entries };
	if (json_array_size(entries) > MOST_JOB_RULES)
		return error_set(err, "more than %d rules", MOST_JOB_RULES);
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (read_rule(LIST_APPEND(rules), json_array_get(entries, i), err) < 0)
			return error_prefix(err, "rule %zu", i + 1);
	return 0;
}

void job_rules_free(struct job_rules *rules)
{
	LIST_EACH (rule, rules)
		pattern_free(&rule->match);
	LIST_FREE(rules);
	json_decref(rules->entries);
	rules->entries = NULL;
}

const struct job_rules *job_rules_builtin(void)
{
	static struct job_rules builtin;
	struct error never;

	if (!builtin.entries)
		job_rules_init(&builtin, data_file_load(builtin_job_rules, "", &never), &never);
	return &builtin;
}
