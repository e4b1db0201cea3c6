#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "catalog/command.h"
#include "cluster/slurm.h"
#include "command.h"
#include "config/data_file.h"
#include "report/table.h"

static int list(const struct catalog *catalog, const struct invocation *invocation)
{
	static const char *const headings[] = { "ENTRY", "TIER", "PURPOSE", NULL };
	static const char *const keys[] = { "name", "tier", "purpose" };

	if (invocation->json) {
		output_json(json_pack("{sisO}", "schema", 1, "entries", catalog_entries(catalog)));
		return EXIT_HEALTHY;
	}

	struct libscols_table *table = table_create(headings, "  ", false, stdout);

	for (size_t i = 0; i < json_array_size(catalog_entries(catalog)); i++) {
		struct libscols_line *line = table_add_line(table, NULL);

		for (size_t column = 0; column < ARRAY_SIZE(keys); column++) {
			const char *text = data_file_string(
				json_array_get(catalog_entries(catalog), i), keys[column]);

			table_set_text(line, column, text ? text : "");
		}
	}
	table_finish(table);
	return EXIT_HEALTHY;
}

static int verify(const struct catalog *catalog, const char *const *argv, bool json)
{
	const json_t *entry = catalog_match(catalog, argv);
	const char *name = data_file_string(entry, "name");
	const char *tier = data_file_string(entry, "tier");

	if (json)
		output_json(json_pack("{si sb ss* ss*}", "schema", 1, "allowed", entry != NULL,
				      "entry", name, "tier", tier));
	else if (entry)
		printf("%s (%s)\n", name, tier);
	else
		log_error("the arguments match no entry of the catalogue");
	return entry ? EXIT_HEALTHY : EXIT_FAULT;
}

static int print_line(void *context UNUSED, char *line, size_t length, struct error *err UNUSED)
{
	fwrite(line, 1, length, stdout);
	putchar('\n');
	return 0;
}

/* The words are a command line; or an entry's name, alone or before a command line or a device. */
static int choose(struct command *command, const struct catalog *catalog, const char *const *words,
		  struct arguments *usual, struct error *err)
{
	const json_t *matched = catalog_match(catalog, words);
	const json_t *named = catalog_find(catalog, words[0]);

	if (!matched && !named)
		return error_set(
			err,
			"'%.80s' is not the name of an entry, and the arguments match no entry",
			words[0]);
	command->entry = data_file_string(matched ? matched : named, "name");
	command->argv = matched ? words : words + 1;
	if (matched || (words[1] && (words[2] || !catalog_takes_argument(named))))
		return 0;
	if (catalog_tier(named) != TIER_FREE)
		return catalog_allow(catalog, command->entry, words, err);
	command->argv = usual->argv;
	return catalog_usual_arguments(named, words[1] ? words[1] : "", usual, err);
}

static int run(const struct setup *setup, const char *const *words)
{
	const struct config *config = &setup->config;
	struct command command = { .on_line = print_line };
	struct slurm_variable variable = slurm_client_variable(config);
	const char *const variables[] = { variable.text, NULL };
	struct arguments usual;
	struct child child;
	struct error err;

	if (slurm_conf_path(config))
		TEXT_FORMAT(variable.text, "SLURM_CONF=%s", slurm_conf_path(config));
	if (variable.text[0])
		command.variables = variables;
	if (choose(&command, &setup->catalog, words, &usual, &err) < 0 ||
	    command_prepare(&command, &setup->catalog, &child, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}
	children_run(&child, 1, deadline_in(config->health_deadline_s * 1000));
	if (child.end != CHILD_EXITED) {
		log_error("%s %s", command.argv[0], child.why.text);
		return EXIT_UNKNOWN;
	}
	return child.exit_status ? EXIT_FAULT : EXIT_HEALTHY;
}

int command_catalog(struct setup *setup, const struct invocation *invocation)
{
	const char *action = invocation->operands[0];
	const char *const *words = (const char *const *)invocation->operands + 1;

	if (strcmp(action, "list") == 0 && !words[0])
		return list(&setup->catalog, invocation);
	if (strcmp(action, "verify") == 0 && words[0])
		return verify(&setup->catalog, words, invocation->json);
	if (strcmp(action, "run") == 0 && words[0] && !invocation->json)
		return run(setup, words);
	log_error("expected 'catalog list [--json]', 'catalog verify [--json] -- COMMAND...', "
		  "'catalog run ENTRY [DEVICE]' or 'catalog run -- COMMAND...'");
	return EXIT_USAGE;
}
