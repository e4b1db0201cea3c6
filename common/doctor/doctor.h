/* What would make gpu-nhc silently useless or harmful on this node. */
#pragma once

#include "survey/setup.h"

/* The others have the status `ok`, as they call for nothing, but are never shown as passes. */
enum advice_kind {
	ADVICE_VERDICT,
	ADVICE_SKIPPED, /* a test that is off or cannot run, and that the config does not ask for */
	ADVICE_NOTE,
};

struct advice {
	const char *check; /* like "doctor.plugin" */
	enum status status;
	enum advice_kind kind;
	struct note message;
	struct note fix; /* the line to add or the command to run; empty for a pass */
};

struct advice_list {
	LIST_OF(struct advice);
};

/* Changes nothing. */
void doctor_check_installation(const struct setup *setup, struct advice_list *advice);

/* For a setup that could not be made, for this reason. */
void doctor_report_bad_config(const struct config_overrides *overrides, const struct error *trouble,
			      struct advice_list *advice);
