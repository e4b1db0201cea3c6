/* check.NAME = fail or broken: how far the config raises a check. */
#pragma once

#include "check/check.h"

/* Whether the check's failures become faults. It may still be paused. */
bool check_can_fail(const struct config *config, const char *name);

/* Whether it is a check that only warns, which the config makes fail. */
bool check_warnings_fail(const struct config *config, const char *name);

/* Whether the check has no failures of its own. */
bool check_only_warns(const char *name);

/* Make a degraded failure broken if the config says so, and take that back if it no longer does. */
void check_apply_severity(const struct config *config, struct finding *finding);

/* Turn the warnings of the checks that check_warnings_fail names into degraded failures. */
void checks_raise_warnings(const struct evidence *evidence, struct findings *findings);
