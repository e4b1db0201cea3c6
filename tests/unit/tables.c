/* The built-in tables are valid, and the manual agrees with the code. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "check/check.h"
#include "config/counter_rules.h"
#include "config/data_file.h"
#include "config/settings.h"
#include "parse/job_rules.h"
#include "parse/kernel_rules.h"
#include "unit.h"

static const char *read_page(const char *name)
{
	static char text[131072];
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/docs/%s", getenv("SRCDIR"), name);

	FILE *file = fopen(path, "re");

	assert_non_null(file);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return text;
}

TEST(every_built_in_kernel_rule_compiles)
{
	struct kernel_rules rules;
	struct error err = { 0 };

	kernel_rules_init(&rules, data_file_load(builtin_kernel_rules, "", &err), true, &err);
	assert_string_equal(err.text, "");
	assert_true(rules.count > 0);
	kernel_rules_free(&rules);
}

TEST(every_built_in_job_rule_compiles)
{
	struct job_rules rules;
	struct error err = { 0 };

	job_rules_init(&rules, data_file_load(builtin_job_rules, "", &err), &err);
	LIST_EACH (rule, &rules)
		if (rule->match.source)
			pattern_compile(&rule->match, &err);
	assert_string_equal(err.text, "");
	assert_true(rules.count > 0);
	job_rules_free(&rules);
}

TEST(the_unparsed_kernel_rules_show_the_start_of_every_message)
{
	const struct kernel_rules none = { 0 };
	struct kernel_rules rules;
	struct error err = { 0 };

	kernel_rules_init(&rules, data_file_load(builtin_kernel_rules, "", &err), false, &err);
	LIST_EACH (message, &rules)
		assert_true(kernel_rules_may_match(&none, message->starts));
	assert_false(
		kernel_rules_may_match(&none, "docker0: port 1(veth1) entered blocking state"));
	kernel_rules_free(&rules);
}

TEST(sxm_models_are_told_from_pcie_cards)
{
	const char *const boards[] = { "Tesla V100-SXM2-32GB",  "NVIDIA A100-SXM4-80GB",
				       "NVIDIA H100 80GB HBM3", "NVIDIA H200",
				       "NVIDIA B200",           "NVIDIA GB300" };
	const char *const cards[] = { "NVIDIA H100 NVL",  "NVIDIA H200 [NVL]",
				      "NVIDIA H100 PCIe", "NVIDIA A100-PCIE-40GB",
				      "NVIDIA RTX A6000", "" };
	struct platforms platforms;
	struct error err;

	assert_int_equal(platforms_load(&platforms, "", &err), 0);
	for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
		const struct platform *board = platforms_find(&platforms, boards[i]);
		const struct platform *card = platforms_find(&platforms, cards[i]);

		assert_true(board && board->nvlink_board);
		assert_false(card && card->nvlink_board);
	}
	platforms_free(&platforms);
}

TEST(the_manual_has_every_check_with_its_defaults)
{
	const char *page = read_page("checks.md");
	char row[128];

	for (size_t i = 0; i < check_count; i++) {
		TEXT_FORMAT(row, "| `%s` | %s %s | %s |", checks[i].name,
			    severity_names[checks[i].severity],
			    checks[i].traits & CHECK_EVENT ? "event" : "state",
			    action_names[checks[i].action]);
		if (checks[i].traits & CHECK_ONLY_WARNS)
			TEXT_FORMAT(row, "| `%s` |", checks[i].name);
		assert_contains(page, row);
	}
}

TEST(the_runbook_has_every_check_that_can_drain)
{
	const char *page = read_page("runbook.md");
	char name[128];

	for (size_t i = 0; i < check_count; i++) {
		TEXT_FORMAT(name, "`%s`", checks[i].name);
		if (!(checks[i].traits & CHECK_ONLY_WARNS))
			assert_contains(page, name);
	}
}

TEST(the_manual_has_every_config_key)
{
	const char *page = read_page("config.md");
	char row[128];

	for (size_t i = 0; settings_key(i); i++) {
		const char *key = settings_key(i);

		TEXT_FORMAT(row, "| `%s%s", key, key[strlen(key) - 1] == '.' ? "NAME" : "` |");
		assert_contains(page, row);
	}
}

TEST(the_manual_has_every_catalogue_entry_with_its_tier)
{
	const char *page = read_page("catalogue.md");
	struct error err;
	json_t *entries = data_file_load(builtin_catalog, "", &err);
	char row[128];

	assert_true(json_array_size(entries) > 0);
	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);

		TEXT_FORMAT(row, "| `%s` | %s |", data_file_string(entry, "name"),
			    data_file_string(entry, "tier"));
		assert_contains(page, row);
	}
	json_decref(entries);
}

TEST(the_manual_has_every_counter_with_its_limits)
{
	const char *page = read_page("counters.md");
	struct counter_rules rules;
	struct error err;
	char row[128];

	assert_int_equal(counter_rules_load(&rules, "", &err), 0);
	LIST_EACH (rule, &rules) {
		TEXT_FORMAT(row, "| `%s` | `%s` | %lld | %lld |", rule->name, rule->check,
			    (long long)rule->warn, (long long)rule->fail);
		assert_contains(page, row);
	}
	counter_rules_free(&rules);
}

TEST(the_compiled_counters_are_those_of_the_json)
{
	struct error err;
	json_t *entries = data_file_load(builtin_counters, "", &err);
	size_t count = 0;

	for (const struct counter_entry *entry = builtin_counter_entries; entry->name; entry++) {
		const json_t *object = json_array_get(entries, count++);

		assert_string_equal(entry->name, data_file_string(object, "name"));
		assert_string_equal(entry->text, data_file_string(object, "text"));
		assert_true(!entry->action || text_index(action_names, entry->action) >= 0);
	}
	assert_int_equal(count, json_array_size(entries));
	json_decref(entries);
}

RUN_TESTS(cmocka_unit_test(the_compiled_counters_are_those_of_the_json),
	  cmocka_unit_test(every_built_in_kernel_rule_compiles),
	  cmocka_unit_test(every_built_in_job_rule_compiles),
	  cmocka_unit_test(the_unparsed_kernel_rules_show_the_start_of_every_message),
	  cmocka_unit_test(sxm_models_are_told_from_pcie_cards),
	  cmocka_unit_test(the_manual_has_every_check_with_its_defaults),
	  cmocka_unit_test(the_runbook_has_every_check_that_can_drain),
	  cmocka_unit_test(the_manual_has_every_config_key),
	  cmocka_unit_test(the_manual_has_every_catalogue_entry_with_its_tier),
	  cmocka_unit_test(the_manual_has_every_counter_with_its_limits))
