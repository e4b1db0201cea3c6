/* The built-in tables are valid, and the manual agrees with the code. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "check/check.h"
#include "config/data_file.h"
#include "config/settings.h"
#include "parse/kernel_rules.h"
#include "unit.h"

static const char *read_page(const char *name)
{
	static char text[32768];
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
		assert_contains(page, row);
	}
}

TEST(the_manual_has_every_config_key)
{
	const char *page = read_page("config.md");
	char row[128];

	for (size_t i = 0; settings_key(i); i++) {
		TEXT_FORMAT(row, "| `%s` |", settings_key(i));
		assert_contains(page, row);
	}
}

RUN_TESTS(cmocka_unit_test(every_built_in_kernel_rule_compiles),
	  cmocka_unit_test(sxm_models_are_told_from_pcie_cards),
	  cmocka_unit_test(the_manual_has_every_check_with_its_defaults),
	  cmocka_unit_test(the_manual_has_every_config_key))
