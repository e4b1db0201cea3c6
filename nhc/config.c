/* gpu-nhc config check, and config show. */
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "command.h"
#include "config_check.h"
#include "node_name.h"

#define WIDEST_ALIGNED 48

/* A path or a value need not be UTF-8. */
static json_t *any_text_to_json(const char *text)
{
	json_t *string = json_string(text);

	if (string)
		return string;

	char *printable = must_allocate(malloc(strlen(text) + 1));

	text_copy(printable, strlen(text) + 1, text);
	string = json_string(printable);
	free(printable);
	return string;
}

static size_t count_problems(const struct config_check *check, bool mistakes)
{
	size_t count = 0;

	LIST_EACH (problem, &check->problems)
		count += problem->is_mistake == mistakes;
	return count;
}

static void log_problem(const struct config_check *check, const struct config_problem *problem)
{
	const char *label = problem->is_mistake ? "" : "warning: ";

	if (problem->line)
		log_error("%s:%zu: %s%s", config_file_path(&check->config, problem->file),
			  problem->line, label, problem->what.text);
	else
		log_error("%s%s", label, problem->what.text);
}

static void print_check(const struct config_check *check)
{
	const size_t mistakes = count_problems(check, true);
	const size_t warnings = count_problems(check, false);

	LIST_EACH (problem, &check->problems)
		log_problem(check, problem);
	if (mistakes) {
		log_error("the config has %zu error%s", mistakes, text_plural(mistakes));
		return;
	}
	if (!check->config.files.count)
		printf("%s does not exist, so the defaults apply\n", check->config.file);
	LIST_EACH (file, &check->config.files)
		if (config_check_covers(check, file))
			printf("%s: no errors\n", file->path);
	if (warnings)
		printf("%zu warning%s\n", warnings, text_plural(warnings));
}

static json_t *check_to_json(const struct config_check *check)
{
	const enum status status = count_problems(check, true) ? STATUS_FAIL
				   : check->problems.count     ? STATUS_WARN
							       : STATUS_OK;
	json_t *document =
		must_allocate(json_pack("{si ss s[] s[] s[]}", "schema", 1, "status",
					status_names[status], "files", "errors", "warnings"));

	LIST_EACH (file, &check->config.files)
		if (config_check_covers(check, file))
			codec_append(document, "files", any_text_to_json(file->path));
	LIST_EACH (problem, &check->problems)
		codec_append(
			document, problem->is_mistake ? "errors" : "warnings",
			json_pack("{so so* so}", "file",
				  any_text_to_json(config_file_path(&check->config, problem->file)),
				  "line",
				  problem->line ? json_integer((json_int_t)problem->line) : NULL,
				  "message", any_text_to_json(problem->what.text)));
	return document;
}

static int check_config(const char *file, bool json)
{
	struct config_check *check = config_check_create(file);
	const int status = count_problems(check, true) ? EXIT_USAGE : EXIT_HEALTHY;

	if (json)
		output_json(check_to_json(check));
	else
		print_check(check);
	config_check_destroy(check);
	return status;
}

static const struct config_section *section_of(const struct config *config,
					       const struct config_entry *entry)
{
	return &config->sections.items[entry->section];
}

static bool is_mode_of(const struct config_entry *entry, const char *check)
{
	const char *glob = text_after(entry->key, CHECK_PREFIX);

	return glob && text_matches_glob(glob, check);
}

/* Whether a later line for this node sets the same key; or, if `check` is given, its mode. */
static bool is_overridden(const struct config *config, const struct config_entry *entry,
			  const char *check)
{
	for (const struct config_entry *later = entry + 1;
	     later < config->entries.items + config->entries.count; later++)
		if (section_of(config, later)->applies &&
		    (check ? is_mode_of(later, check) : config_same_key(later->key, entry->key)))
			return true;
	return false;
}

static bool is_effective(const struct config *config, const struct config_entry *entry)
{
	if (!section_of(config, entry)->applies)
		return false;
	if (!text_after(entry->key, CHECK_PREFIX))
		return !is_overridden(config, entry, NULL);
	for (const char *const *check = check_names(); *check; check++)
		if (is_mode_of(entry, *check) && !is_overridden(config, entry, *check))
			return true;
	return false;
}

static const char *file_of(const struct config *config, const struct config_entry *entry)
{
	return config_file_path(config, section_of(config, entry)->file);
}

/* The output is itself a config. */
static void print_settings(const struct config *config)
{
	size_t width = 0;

	LIST_EACH (entry, &config->entries) {
		const size_t length = strlen(entry->key) + strlen(entry->value);

		if (length > width && length <= WIDEST_ALIGNED && is_effective(config, entry))
			width = length;
	}
	printf("# The settings of %s. Keys that are not listed have their defaults.\n",
	       config->node);
	LIST_EACH (entry, &config->entries)
		if (is_effective(config, entry))
			printf("%s = %-*s  # %s:%zu\n", entry->key,
			       width > strlen(entry->key) ? (int)(width - strlen(entry->key)) : 0,
			       entry->value, file_of(config, entry), entry->line);
}

static json_t *settings_to_json(const struct config *config)
{
	json_t *document = must_allocate(json_pack("{si ss s[] s[]}", "schema", 1, "node",
						   config->node, "files", "settings"));

	LIST_EACH (file, &config->files)
		codec_append(document, "files", any_text_to_json(file->path));
	LIST_EACH (entry, &config->entries)
		if (is_effective(config, entry))
			codec_append(document, "settings",
				     json_pack("{so so so sI}", "key", any_text_to_json(entry->key),
					       "value", any_text_to_json(entry->value), "file",
					       any_text_to_json(file_of(config, entry)), "line",
					       (json_int_t)entry->line));
	return document;
}

static int show_settings(const struct invocation *invocation)
{
	struct config_overrides overrides = invocation->overrides;
	char node[HOST_NAME_MAX + 1];
	struct config config;
	struct error err;

	if (node_name_look_up(&overrides, false, node))
		overrides.node = node;

	const int rc = config_load(&config, &overrides, &err);

	if (rc < 0)
		log_error("%s", err.text);
	else if (invocation->json)
		output_json(settings_to_json(&config));
	else
		print_settings(&config);
	config_free(&config);
	return rc < 0 ? EXIT_USAGE : EXIT_HEALTHY;
}

/* With a mistake in the config, a node goes by its last good one, and not by these settings. */
static int show_config(const struct invocation *invocation)
{
	struct config_check *check = config_check_create(invocation->overrides.file);
	const bool is_valid = !count_problems(check, true);

	if (!is_valid)
		print_check(check);
	config_check_destroy(check);
	return is_valid ? show_settings(invocation) : EXIT_USAGE;
}

int command_config(struct setup *setup UNUSED, const struct invocation *invocation)
{
	const struct config_overrides *overrides = &invocation->overrides;
	const char *action = invocation->operands[0];
	const char *file = invocation->operands[1];
	struct error err;

	if (strcmp(action, "show") == 0) {
		if (!file)
			return show_config(invocation);
		error_set(&err, "config show takes its file as --config FILE");
	} else if (strcmp(action, "check") != 0) {
		error_set(&err, "config needs check or show, not '%.80s'", action);
	} else if (overrides->node) {
		error_set(&err, "config check takes no --node, as it checks every section");
	} else if (file && overrides->file) {
		error_set(&err, "config check takes either FILE or --config FILE");
	} else {
		return check_config(file ? file : overrides->file, invocation->json);
	}
	log_error("%s; try 'gpu-nhc config --help'", err.text);
	return EXIT_USAGE;
}
