/* Survey, remember, decide, act: the one path of the health run, the prolog and the epilog. */
#pragma once

#include "enforce/outcome.h"
#include "policy/policy.h"

struct probe_result {
	const char *check;
	const struct findings *findings;
	bool complete;              /* it covered every device, at the full size */
	bool blames;                /* its failures are this node's, and not a peer's */
	const struct facts *tested; /* with the figures of each GPU; or NULL */
	bool burn;
	struct good_sweep sweep;         /* what a sweep has reached, if it passed */
	struct sweep_record all_reduce;  /* its engine and figure, in any case */
	struct site_passes site_passes;  /* the site's probes that have passed */
	const struct probe_result *next; /* of a probe that ran after it; or NULL */
};

struct run {
	const struct job *job; /* NULL in a health run; otherwise starting, failing or ended */
	const struct job_record *record;  /* that the job's prolog made in this boot, or NULL */
	bool steps_print_notices;         /* the plugin is there to print outcome->notice */
	const struct probe_result *probe; /* for the health run that follows a probe; or NULL */
	bool unscheduled; /* a health run between the regular ones, which is not counted among them
			   */
	/* What enforce_inspect has just found; the run takes its survey, and reads nothing. Or
	 * NULL. */
	struct outcome *inspected;
	/* Called as soon as the job is known to be refused, before Slurm is; may be NULL. */
	void (*on_refusal)(void);
};

/* Judge the node or a job's devices in the light of the state, and change nothing. A request
 * without a deadline gets that of a health run. A snapshot that was collected has the state, and
 * the request's `asked`, of that run.
 */
void enforce_inspect(const struct setup *setup, struct survey_request request,
		     struct outcome *outcome);

/* Returns -1, having done nothing, only if the setup has no state directory. Any other internal
 * error is logged and becomes an `unknown` finding. Call outcome_free whatever the result.
 * An epilog has more to add, and calls journal_publish itself. */
int enforce_run(struct setup *setup, const struct run *run, struct outcome *outcome,
		struct error *err);
