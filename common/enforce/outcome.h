/* What one run found and did. */
#pragma once

#include "base/deadline.h"
#include "policy/blame.h"
#include "policy/schedule.h"
#include "report/reason.h"
#include "report/report.h"
#include "survey/survey.h"

struct outcome {
	struct survey survey;
	struct state state; /* as the run left it */
	/* As Slurm last showed it; not known if the run did not ask, or a call has failed. */
	struct slurm_node node;
	struct deadline slurm_deadline; /* for any further calls */
	struct findings findings;       /* of this run, and the active faults from earlier ones */
	struct findings troubles;       /* our own; they end up among the findings too */
	struct events events;           /* for the history and notify.command */

	/* On the node: "none", "drain", "undrain" or "reboot"; in observe mode, what it would be.
	 */
	const char *action;
	struct reason reason;
	char detail[REASON_SIZE * 2];
	bool fail_prolog;
	enum test_occasion test_due;
	bool node_is_unregistered; /* the controller answers, and has no such node */
	struct wedge wedge;
	struct note notice; /* for a job that runs despite a fault */
};

/* Report an internal error as a finding of `check`. */
void outcome_add_trouble(struct outcome *outcome, const char *check, enum status status,
			 const char *text);

/* The report of a run that enforced or observed. It points into both arguments. */
struct report outcome_report(const struct outcome *outcome, const struct config *config);

void outcome_free(struct outcome *outcome);
