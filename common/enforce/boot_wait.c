#include "enforce/boot_wait.h"

#include "policy/policy.h"

#define POLL_MS 1000
/* The wait and the last survey together, so that the worker ends within its own limit. */
#define LONGEST_S 30

static bool awaits_link(const struct survey *survey, const struct setup *setup,
			const struct state *state, const struct job *job)
{
	struct findings findings = { 0 };

	if (!checks_in_boot_grace(&setup->config, &survey->facts.host))
		return false;
	survey_judge(survey, setup, state, &findings);

	const bool awaits = policy_awaited_link(&findings, job, &survey->job_devices);

	LIST_FREE(&findings);
	return awaits;
}

void boot_wait(struct survey *survey, const struct setup *setup, struct state *state,
	       struct survey_request request)
{
	const struct config *config = &setup->config;
	const int64_t hook_ms = config->hook_deadline_s * 1000;
	const int64_t spent_ms = hook_ms + deadline_in(0).at_ms - request.deadline.at_ms;
	const struct deadline end = deadline_within(
		deadline_in(LONGEST_S * 1000L - hook_ms - spent_ms), config->boot_wait_s * 1000);
	const bool other_machine = survey->other_machine;

	while (config->mode == MODE_ENFORCE && deadline_left(end) &&
	       awaits_link(survey, setup, state, request.job)) {
		deadline_sleep_until(deadline_within(end, POLL_MS));
		survey_free(survey);
		request.deadline = deadline_in(hook_ms);
		survey_read(survey, setup, state, &request);
		survey->other_machine |= other_machine;
	}
}
