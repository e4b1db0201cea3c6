/* Survey, remember, decide, act: the one path of the health run, the prolog and the epilog. */
#pragma once

#include "enforce/outcome.h"
#include "policy/policy.h"

enum occasion { OCCASION_HEALTH, OCCASION_PROLOG, OCCASION_EPILOG };

struct run {
	enum occasion occasion;
	const struct job *job; /* NULL in a health run */
	/* Called as soon as the job is known to be refused, before Slurm is; may be NULL. */
	void (*on_refusal)(void);
};

/* Judge the whole node in the light of its state, and change nothing. Sets the deadline of
 * `request`. A snapshot that was collected has the state, and the request's `asked`, of that run.
 */
void enforce_inspect(const struct setup *setup, struct survey_request request,
		     struct outcome *outcome);

/* Returns -1, having done nothing, only if the setup has no state directory. All other trouble of
 * our own is logged and becomes an `unknown` finding. Call outcome_free whatever the result. */
int enforce_run(struct setup *setup, const struct run *run, struct outcome *outcome,
		struct error *err);
