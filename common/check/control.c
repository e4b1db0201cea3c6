/* The admin's say over single checks: off, warn only, or paused. */
#include "base/text.h"
#include "check/judge.h"

#define NEAR_ENOUGH 3

int checks_require_match(const char *glob, struct error *err)
{
	const char *nearest = checks[0].name;

	for (size_t i = 0; i < check_count; i++) {
		if (text_matches_glob(glob, checks[i].name))
			return 0;
		if (text_distance(glob, checks[i].name) < text_distance(glob, nearest))
			nearest = checks[i].name;
	}
	if (text_distance(glob, nearest) <= NEAR_ENOUGH)
		return error_set(err, "no check matches '%s'; did you mean '%s'?", glob, nearest);
	return error_set(err, "no check matches '%.80s'; expected a name or a pattern like 'ib.*'",
			 glob);
}

bool check_is_idle(const struct config *config, const char *paused, const char *name)
{
	return config_check_mode(config, name) == CHECK_OFF || text_matches_glob(paused, name);
}

bool checks_idle(const struct config *config, const char *paused, const char *glob)
{
	for (size_t i = 0; i < check_count; i++)
		if (text_matches_glob(glob, checks[i].name) &&
		    !check_is_idle(config, paused, checks[i].name))
			return false;
	return true;
}

void checks_apply_controls(const struct evidence *evidence, struct findings *findings)
{
	const struct config *config = evidence->config;

	LIST_REMOVE_IF(finding, findings, check_is_idle(config, evidence->paused, finding->check));
	LIST_EACH (finding, findings)
		if (config_check_mode(config, finding->check) == CHECK_WARN)
			finding_only_warn(finding, ", set to warn only");
}
