/* check, and collect, which is a check that saves all that it reads. */
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "command.h"
#include "config/data_file.h"
#include "enforce/enforce.h"
#include "ticket/ticket.h"

static int validate_asked(const struct setup *setup, const char *asked, struct error *err)
{
	struct file_name name;

	TEXT_FORMAT(name.text, "%.*s", (int)strcspn(asked, "."), asked);

	const json_t *entry = catalog_find(&setup->catalog, name.text);
	const char *argument = asked + strlen(name.text) + (asked[strlen(name.text)] == '.');
	struct arguments arguments;

	if (!entry || catalog_tier(entry) != TIER_FREE)
		return error_set(err,
				 "--with %s: 'gpu-nhc catalog list' has no such read-only entry",
				 asked);
	if (!argument[0] && data_file_string(entry, "each"))
		return 0;
	if (catalog_usual_arguments(entry, argument, &arguments, err) < 0 ||
	    catalog_allow(&setup->catalog, name.text, arguments.argv, err) < 0)
		return error_prefix(err, "--with %s", asked);
	return 0;
}

static int validate_all_asked(const struct setup *setup, const struct invocation *invocation,
			      struct error *err)
{
	for (const char *const *asked = invocation->asked; *asked; asked++)
		if (validate_asked(setup, *asked, err) < 0)
			return -1;
	return 0;
}

static int report_and_free(const struct setup *setup, const struct invocation *invocation,
			   struct outcome *outcome)
{
	const int status =
		output_report((struct report){ setup->config.node, &outcome->survey.facts,
					       &outcome->findings, .with_settings = true },
			      invocation);

	outcome_free(outcome);
	return status;
}

int command_check(struct setup *setup, const struct invocation *invocation)
{
	struct outcome outcome;
	struct error err;

	if (validate_all_asked(setup, invocation, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}
	enforce_inspect(setup,
			(struct survey_request){ .asked = invocation->asked,
						 .for_baseline = invocation->json },
			&outcome);
	return report_and_free(setup, invocation, &outcome);
}

int snapshot_collect(struct setup *setup, const struct invocation *invocation, const char *folder,
		     struct outcome *outcome, struct error *err)
{
	struct mirror mirror;

	if (setup->recording.replaying)
		return error_set(err, "%s is already a snapshot; copy it instead",
				 setup->root.path);
	if (validate_all_asked(setup, invocation, err) < 0 || mirror_open(&mirror, folder, err) < 0)
		return -1;
	setup->root.mirror = &mirror;
	recording_start(&setup->recording, &setup->root, setup->config.node,
			setup->root.live || setup->config.nvml_library[0]);
	for (const char *const *asked = invocation->asked; *asked; asked++)
		codec_append(setup->recording.document, "asked", json_string(*asked));
	enforce_inspect(setup,
			(struct survey_request){ .asked = invocation->asked, .for_baseline = true },
			outcome);
	recording_save(&setup->recording, &mirror);
	setup->root.mirror = NULL;
	if (mirror_close(&mirror, err) == 0)
		return 0;
	outcome_free(outcome);
	return error_prefix(err, "the snapshot %s is incomplete", folder);
}

int command_collect(struct setup *setup, const struct invocation *invocation)
{
	const char *folder = invocation->operands[0];
	struct outcome outcome;
	struct error err;

	if (!folder == !invocation->archive)
		error_set(&err, "collect needs either a new folder or --archive FILE; try "
				"'gpu-nhc collect --help'");
	else if (!folder)
		return ticket_archive(setup, invocation);
	else if (snapshot_collect(setup, invocation, folder, &outcome, &err) == 0)
		return report_and_free(setup, invocation, &outcome);
	log_error("%s", err.text);
	return EXIT_USAGE;
}
