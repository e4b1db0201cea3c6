#include "base/log.h"
#include "check/check.h"
#include "command.h"
#include "report/explanation_report.h"
#include "survey/saved_files.h"

int command_explain(struct setup *setup, const struct invocation *invocation)
{
	const struct report about = { .node = invocation->overrides.node,
				      .checks = check_names(),
				      .brief = !invocation->verbose };
	struct explanation explanation = { 0 };
	struct error err;
	int status = EXIT_USAGE;

	if (saved_files_explain(invocation->operands, setup, &explanation, &err) < 0) {
		log_error("%s", err.text);
	} else {
		if (invocation->json)
			output_json(explanation_to_json(&explanation, about));
		else
			explanation_print(&explanation, about, stdout);
		status = report_exit_status(explanation_status(&explanation));
	}
	explanation_free(&explanation);
	return status;
}
