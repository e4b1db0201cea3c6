/* What would make gpu-nhc silently useless or harmful on this node. */
#pragma once

#include "survey/setup.h"

struct advice {
	const char *check; /* like "doctor.plugin" */
	enum status status;
	struct note message;
	struct note fix; /* the line to add or the command to run; empty for a pass */
};

struct advice_list {
	LIST_OF(struct advice);
};

/* Changes nothing. */
void doctor_examine(const struct setup *setup, struct advice_list *advice);

/* For a setup that could not be made, for this reason. */
void doctor_explain_trouble(const struct config_overrides *overrides, const struct error *trouble,
			    struct advice_list *advice);
