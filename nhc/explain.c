#include "base/log.h"
#include "command.h"
#include "survey/saved_files.h"

int command_explain(struct setup *setup, const struct invocation *invocation)
{
	struct facts facts = { 0 };
	struct findings findings = { 0 };
	struct error err;
	int status = EXIT_USAGE;

	if (saved_files_judge(invocation->operands, setup, &facts, &findings, &err) < 0)
		log_error("%s", err.text);
	else
		status = output_report(
			(struct report){ invocation->overrides.node, &facts, &findings },
			invocation);
	LIST_FREE(&findings);
	facts_free(&facts);
	return status;
}
