/* The site's own scripts. */
#include <strings.h>

#include "base/text.h"
#include "check/judge.h"

#define SCRIPT_UNKNOWN 3
#define SCRIPT_NOT_STARTED 126

void check_site_scripts(const struct judge *judge)
{
	LIST_EACH (script, &judge->evidence->facts->scripts) {
		const struct judge part = judge_for_part(judge, script->name);
		const long long status = script->exit_status.value;
		char said[MESSAGE_SIZE];

		if (script->first_line[0])
			TEXT_COPY(said, script->first_line);
		else
			TEXT_FORMAT(said, "exit status %lld", status);
		if (!fact_measured(script->exit_status) || status == SCRIPT_UNKNOWN ||
		    status >= SCRIPT_NOT_STARTED)
			judge_unknown(&part, "%s", said);
		else if (status)
			judge_fail(&part, "%s", said);
		else if (strncasecmp(said, "warn", 4) == 0)
			judge_warn(&part, "%s", said);
		else
			judge_pass(&part);
	}
	if (judge->evidence->thorough)
		judge_pass_vanished(judge);
}
