#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "command.h"
#include "enforce/enforce.h"
#include "report/baseline_json.h"
#include "report/reason.h"

void baseline_print_section(json_t *settings, const char *nodes)
{
	printf("[nodes %s]\n", nodes);
	for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
		const char *key = json_object_iter_key(at);

		printf("%s = %s%s\n", key, json_string_value(json_object_iter_value(at)),
		       strstr(key, "_version") ? " # add the new one before an upgrade" : "");
	}
	/* So that a line which is appended to the file holds for every node. */
	puts("[all]");
}

int command_baseline(struct setup *setup, const struct invocation *invocation)
{
	const char *node = setup->config.node;
	struct outcome outcome;

	enforce_inspect(setup, (struct survey_request){ .for_baseline = true }, &outcome);

	json_t *settings = baseline_to_json(&outcome.survey.facts);
	const enum status status = findings_status(&outcome.findings);

	if (invocation->json)
		output_json(json_pack("{sissss sO}", "schema", 1, "node", node, "status",
				      status_names[status], "settings", settings));
	else
		baseline_print_section(settings, node);
	LIST_EACH (finding, &outcome.findings)
		if (finding->status != STATUS_OK)
			log_error("look at this before you use the baseline: %s, %s",
				  status_names[finding->status], reason_describe(finding).text);
	json_decref(settings);
	outcome_free(&outcome);
	return report_exit_status(status);
}
