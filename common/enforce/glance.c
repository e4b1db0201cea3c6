/* The prolog of a job without GPUs on a calm node, which needs no child, no lock and no table. */
#include <string.h>

#include "enforce/enforce.h"
#include "read/readers.h"
#include "state/calm.h"

/* A glance moves no cursor, so the records that it passes are judged again by the next. */
#define MOST_RECORDS 200

static bool sees_no_news(const struct setup *setup, struct outcome *outcome)
{
	struct survey *survey = &outcome->survey;
	const struct host *host = &survey->facts.host;
	const struct state *state = &outcome->state;
	const struct source source = survey_source(survey, setup, &outcome->state);

	read_log_here(&source, &survey->facts);
	read_host(&setup->root, &survey->facts.host);
	if (strcmp(state->boot_id, host->boot_id) != 0 ||
	    state_is_of_other_machine(state, &survey->facts) || !fact_measured(state->log_cursor) ||
	    !fact_measured(host->log_next) || fact_true(host->log_lost) ||
	    host->log_next.value - state->log_cursor.value > MOST_RECORDS ||
	    survey->facts.events.count)
		return false;
	survey_judge(survey, setup, state, &outcome->findings);
	return findings_status(&outcome->findings) <= STATUS_WARN;
}

bool enforce_glance(const struct setup *setup, struct outcome *outcome)
{
	*outcome = (struct outcome){ .action = "none" };
	if (calm_read(setup->config.state_dir, &outcome->state) && sees_no_news(setup, outcome))
		return true;
	outcome_free(outcome);
	*outcome = (struct outcome){ .action = "none" };
	return false;
}
