/* The site's own scripts. */
#include "check/scripts.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "check/judge.h"

#define SCRIPT_UNKNOWN 3
#define SCRIPT_NOT_STARTED 126

bool script_is_nhc(const struct named_setting *command)
{
	static const char ending[] = "/nhc";
	const size_t length = strcspn(command->text, " \t");

	return length >= strlen(ending) &&
	       text_after(command->text + length - strlen(ending), ending);
}

bool script_timeout_fails(const struct config *config, const struct named_setting *command)
{
	return fact_true(config_for_name(&config->script_timeouts, command->name,
					 fact_of(script_is_nhc(command))));
}

const struct named_setting *script_find(const struct named_settings *commands, const char *name)
{
	LIST_EACH (command, commands)
		if (strcmp(command->name, name) == 0)
			return command;
	return NULL;
}

enum status script_status(const struct config *config, const struct named_setting *command,
			  const struct script *script)
{
	const int64_t status = script->exit_status.value;

	if (script->timed_out)
		return command && script_timeout_fails(config, command) ? STATUS_FAIL
									: STATUS_UNKNOWN;
	if (!fact_measured(script->exit_status) || status == SCRIPT_UNKNOWN ||
	    status >= SCRIPT_NOT_STARTED)
		return STATUS_UNKNOWN;
	if (status)
		return STATUS_FAIL;
	return strncasecmp(script->first_line, "warn", 4) == 0 ? STATUS_WARN : STATUS_OK;
}

void check_site_scripts(const struct judge *judge)
{
	const struct config *config = judge->evidence->config;

	LIST_EACH (script, &judge->evidence->facts->scripts) {
		const struct judge part = judge_for_part(judge, script->name);

		switch (script_status(config, script_find(&config->scripts, script->name),
				      script)) {
		case STATUS_OK:
			judge_pass(&part);
			break;
		case STATUS_WARN:
			judge_warn(&part, "%s", script->first_line);
			break;
		case STATUS_UNKNOWN:
			judge_unknown(&part, "%s", script->first_line);
			break;
		case STATUS_FAIL:
			judge_fail(&part, "%s", script->first_line);
			break;
		}
	}
	if (judge->evidence->thorough)
		judge_pass_vanished(judge);
}
