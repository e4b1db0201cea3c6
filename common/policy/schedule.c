#include "policy/schedule.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "check/check.h"
#include "policy/policy.h"

/* A node that is no later than so many health runs still has the turn of its last test. */
#define RUNS_ON_TIME 2

static bool is_spoken_for(const struct slurm_node *node)
{
	return node->reserved || node->planned || node->in_maintenance;
}

static bool may_be_loaded(const struct state *state, const struct slurm_node *node,
			  const struct config *config, const struct host *host)
{
	return config->mode == MODE_ENFORCE && node->without_jobs && !node->down &&
	       !node->in_transition && !node->reboot_pending && !is_spoken_for(node) &&
	       !node->probing && !policy_work_is_planned(state, node) && !state->drain.hold &&
	       !pauses_in_force(&state->pauses).globs[0] && !checks_in_boot_grace(config, host);
}

/* Whether nothing but a failed GPU test, sweep or site's probe keeps it drained. */
static bool awaits_only_tests(const struct state *state, const struct slurm_node *node)
{
	const struct awaited awaited = reason_read_marks(node->reason).awaited;

	LIST_EACH (fault, &state->faults)
		if (!text_has_word(AUTOMATIC_CHECKS " " SITE_PROBE_CHECK, " ",
				   fault->finding.check))
			return false;
	return (strcmp(awaited.text, reason_awaiting(SWEEP_CHECK).text) == 0 ||
		strcmp(awaited.text, reason_awaiting(GPU_TEST_CHECK).text) == 0 ||
		strcmp(awaited.text, reason_awaiting(SITE_PROBE_CHECK).text) == 0) &&
	       (state->faults.count || policy_drain_is_unrecorded(state, node));
}

static bool owes_test(const struct state *state)
{
	return state->schedule.gpu_test_owed || state->schedule.sweep_owed;
}

enum test_occasion policy_test_occasion(const struct state *state, const struct slurm_node *node,
					const struct config *config, const struct host *host,
					int64_t now)
{
	const struct test_schedule *schedule = &state->schedule;
	const int64_t interval = config_test_interval_s(config);
	/* A moment far in the future is a clock that was set back. */
	const bool interval_is_over = interval && llabs(now - schedule->tried_at) >= interval;
	const bool waits = schedule->not_before > now &&
			   schedule->not_before <= now + (interval ? interval : HOUR_S);

	if (waits || !may_be_loaded(state, node, config, host))
		return TEST_NOT_DUE;
	if (!node->drained && (state->faults.count || !interval))
		return TEST_NOT_DUE;
	if (!node->drained)
		return owes_test(state)   ? TEST_OWED
		       : interval_is_over ? TEST_ROUTINE
					  : TEST_NOT_DUE;
	/* A sweep stays owed for as long as the GPU test fails, and so is no cause for another. */
	if (awaits_only_tests(state, node))
		return interval_is_over || (schedule->gpu_test_owed &&
					    config_tests_before_resume(config))
			       ? TEST_AGAIN
			       : TEST_NOT_DUE;
	return policy_return_awaits_test(state, node, config) && !state->faults.count &&
			       state->clean_runs >= config->clean_runs
		       ? TEST_BEFORE_RETURN
		       : TEST_NOT_DUE;
}

/* Jobs may run for days. Unless the site asks for it, a GPU that was only degraded is not worth
 * that, and is tested when the node is next idle. */
bool policy_return_awaits_test(const struct state *state, const struct slurm_node *node,
			       const struct config *config)
{
	return owes_test(state) && config->mode == MODE_ENFORCE &&
	       config_tests_before_resume(config) && !is_spoken_for(node) &&
	       (node->without_jobs || fact_true(config->probe.before_resume) ||
		!reason_read_marks(node->reason).degraded);
}

int64_t policy_test_retry_s(const struct config *config)
{
	const int64_t interval = config_test_interval_s(config);

	return interval && interval < HOUR_S ? interval : HOUR_S;
}

/* Neighbours get different turns, as they share their power. */
int64_t policy_test_turn_s(const struct test_schedule *schedule, const struct config *config,
			   const struct test_queue *queue, int64_t now)
{
	const int64_t interval = config_test_interval_s(config);
	const int64_t limit = policy_drain_limit(config->probe.at_once, queue->nodes);
	const int64_t turns = limit > 1 ? (queue->nodes + limit - 1) / limit : queue->nodes;
	const int64_t round_s = turns * queue->health_interval_s;
	const int64_t late_s = llabs(now - schedule->tried_at) - interval;

	if (schedule->has_turn || late_s <= RUNS_ON_TIME * queue->health_interval_s)
		return 0;
	return queue->rank % turns * (round_s < interval ? round_s : interval) / turns;
}
