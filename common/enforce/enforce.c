#include "enforce/enforce.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/log.h"
#include "check/control.h"
#include "enforce/act.h"
#include "enforce/boot_wait.h"
#include "enforce/drain_record.h"
#include "enforce/job_hits.h"
#include "enforce/journal.h"
#include "enforce/probe_plan.h"
#include "enforce/remember.h"
#include "enforce/wedge.h"
#include "policy/schedule.h"
#include "read/process.h"
#include "state/job_store.h"
#include "state/last_good.h"
#include "state/store.h"

/* A health run keeps the rest of its time for Slurm, and a hook gets this much more for it. */
#define HEALTH_SURVEY_PERCENT 60
#define HOOK_SLURM_MS 18000
/* So that a prolog ends within the worker's own limit. */
#define COLD_GPUS_MS 28000
#define CUDA_ENDS_AFTER_MS 33000
/* Far longer than a controller's view of a node can lag behind its prologs. */
#define IDLE_MARGIN_S 60
#define CONFIG_CHECK "nhc.config"

static bool is_prolog(const struct run *run)
{
	return run->job && run->job->stage == JOB_STARTING;
}

static bool is_epilog(const struct run *run)
{
	return run->job && run->job->stage == JOB_ENDED;
}

static bool may_kill(const struct config *config)
{
	return config->kill_leftovers && config->mode == MODE_ENFORCE &&
	       check_can_fail(config, LEFTOVERS_CHECK);
}

static bool end_leftover(const struct holder *holder)
{
	const pid_t pid = (pid_t)holder->pid;
	struct process process;

	return pid > 1 && process_read(pid, &process) &&
	       process.start_ticks == holder->start_ticks && kill(pid, SIGKILL) == 0;
}

static void tidy_job_records(const struct config *config, const struct actor *actor,
			     int64_t started)
{
	const char *boot_id = actor->outcome->survey.facts.host.boot_id;

	job_store_take_back_copies(config->state_dir);
	if (boot_id[0])
		job_store_close_abandoned(config->state_dir, boot_id,
					  actor->node.without_jobs ? started - IDLE_MARGIN_S : 0);
	job_store_prune(config->state_dir, config->job_keep_s);
}

static bool update_state(struct actor *actor, void (*change)(struct state *state, void *context),
			 void *context, struct error *err)
{
	const struct events *events = &actor->outcome->events;
	const size_t logged = events->count;
	struct state updated;
	const bool saved =
		store_update(actor->slurm.config->state_dir, &updated, change, context, err) == 0;

	state_free(actor->state);
	*actor->state = updated;
	for (size_t i = logged; i < events->count; i++)
		log_notice("%s", events->items[i].text);
	if (!saved) {
		error_prefix(err, "cannot save the node's state");
		outcome_add_trouble(actor->outcome, "nhc.state", STATUS_UNKNOWN, err->text);
		log_error("%s", err->text);
	}
	return saved;
}

/* Record what Slurm now shows, so that a later run can tell an admin's resume from the rest.
 * Returns whether the state is as saved. */
static bool settle(struct actor *actor, bool reclaiming)
{
	const struct slurm_node *node = &actor->node;
	const bool enforcing = actor->slurm.config->mode == MODE_ENFORCE;
	struct settlement settlement = {
		.config = actor->slurm.config,
		.faults = &actor->state->faults,
		.node = node,
		.ours = enforcing && node->drained && reason_is_ours(node->reason) && !reclaiming &&
			(!node->in_transition || actor->deeds.asked_for_reboot),
		.deeds = actor->deeds,
		.prolog_error_expected = actor->outcome->fail_prolog && !node->drained,
		.uptime_s = actor->outcome->survey.facts.host.uptime_s,
	};
	struct error logged;

	actor->deeds = (struct deeds){ .withheld = WITHHELD_NOT };
	return !drain_record_needs_settling(actor->state, &settlement) ||
	       update_state(actor, drain_record_settle, &settlement, &logged);
}

static void act(struct actor *actor, const struct run *run, bool state_saved)
{
	struct job_decision job = { .action = JOB_RUN };
	const bool enforcing = actor->slurm.config->mode == MODE_ENFORCE;

	if (is_prolog(run))
		job = policy_for_job(&actor->state->faults, run->job,
				     &actor->outcome->survey.job_devices);
	if (job.action == JOB_REFUSE && enforcing && run->on_refusal)
		run->on_refusal();
	if (!actor->node.known)
		act_read_node(actor);

	const bool reclaiming = policy_drain_is_unrecorded(actor->state, &actor->node);

	act_on_node(actor);
	act_on_job(actor, run->job, &job);

	const bool lifted = actor->deeds.lifted;

	if (!state_saved || !settle(actor, reclaiming) || !enforcing)
		return;
	if (act_follow_up(actor, lifted) && !settle(actor, reclaiming))
		return;
	act_ask_for_reboot(actor);
	if (actor->deeds.asked_for_reboot || fact_measured(actor->deeds.reboot_census.at_s))
		settle(actor, false);
}

/* Hands the state over to the outcome. */
static void publish(const struct setup *setup, struct actor *actor, const struct run *run,
		    bool state_saved)
{
	struct outcome *outcome = actor->outcome;
	const struct slurm_node *latest = &outcome->node;

	outcome->state = *actor->state;
	outcome->slurm_deadline = actor->slurm.deadline;
	if (!actor->controller_silent)
		outcome->node = actor->node;
	if (!is_epilog(run))
		journal_publish(setup, run->job, outcome);
	/* To write the record is to read the node again, which an admin may have taken by now. */
	if (state_saved && latest->drained && !reason_is_ours(latest->reason) &&
	    strcmp(latest->reason, actor->node.reason) != 0) {
		actor->node = *latest;
		settle(actor, false);
		outcome->state = *actor->state;
	}
}

/* store_update sets a corrupt file aside, and reports any other trouble. */
static void read_state(const struct config *config, struct state *state, struct outcome *outcome)
{
	struct error err;

	if (store_read(config->state_dir, state, &err) == 0 || err.code != EBADMSG)
		return;
	error_prefix(&err, "the state was corrupt, and the node starts afresh");
	outcome_add_trouble(outcome, "nhc.state", STATUS_WARN, err.text);
	events_add(&outcome->events, "state_lost", "%s", err.text);
}

/* A bad config is an event when a health run first meets it, and a finding for as long as it lasts.
 */
static void account_for_config(const struct setup *setup, const struct actor *actor)
{
	const char *trouble = setup->config_trouble.text;
	struct error err;

	if (!trouble[0]) {
		if (last_good_keep(&setup->config, &err) < 0 && actor->health_run)
			log_error("cannot save a copy of the config: %s", err.text);
		return;
	}
	outcome_add_trouble(actor->outcome, CONFIG_CHECK, STATUS_UNKNOWN, trouble);
	if (actor->health_run && !state_blind_runs(actor->state, CONFIG_CHECK, ""))
		events_add(&actor->outcome->events, "bad_config", "%s", trouble);
}

static void write_metrics(const struct actor *actor, struct deadline began)
{
	const struct run_figures figures = {
		.ended = time(NULL),
		.took_ms = deadline_in(0).at_ms - began.at_ms,
		.past_limit = faults_any_past_limit(&actor->state->faults) && !actor->node.drained,
		.drained = actor->node.known
				   ? fact_of(policy_drain_is_ours(actor->state, &actor->node))
				   : fact_absent(),
	};

	journal_write_metrics(actor->slurm.config, actor->outcome, &figures);
}

static enum test_occasion find_test_due(const struct setup *setup, const struct actor *actor,
					int64_t now)
{
	struct facts *facts = &actor->outcome->survey.facts;
	const struct slurm_node *node = &actor->outcome->node;
	const enum test_occasion occasion =
		policy_test_occasion(actor->state, node, &setup->config, &facts->host, now);

	return occasion && probe_plan_is_feasible(setup, facts, node) ? occasion : TEST_NOT_DUE;
}

static void read_hardware(const struct setup *setup, const struct run *run, struct state *state,
			  struct deadline deadline, struct survey *survey)
{
	const struct config *config = &setup->config;
	const bool health = !run->job;
	const struct deadline cuda_ends = deadline_in(CUDA_ENDS_AFTER_MS);
	struct nvml_sessions sessions = { 0 };
	const struct survey_request request = {
		.job = run->job,
		.record = run->record,
		.end_leftover = may_kill(config) ? end_leftover : NULL,
		.may_write_cache = true,
		.deadline = health ? deadline_share(deadline, HEALTH_SURVEY_PERCENT) : deadline,
		.latest = deadline_in(health ? 0 : COLD_GPUS_MS),
		.sessions = &sessions,
	};

	survey_read(survey, setup, state, &request);
	if (is_prolog(run))
		boot_wait(survey, setup, state, request);
	if (!health)
		survey_test_cuda(survey, setup, state, &request,
				 deadline_within(cuda_ends, config->cuda_deadline_s * 1000));
	survey_close_sessions(survey, setup, state, &sessions);
}

int enforce_run(struct setup *setup, const struct run *run, struct outcome *outcome,
		struct error *err)
{
	const struct config *config = &setup->config;
	const bool health = !run->job;
	const int64_t started = time(NULL);
	const struct deadline began = deadline_in(0);
	const struct deadline deadline =
		deadline_in((health ? config->health_deadline_s : config->hook_deadline_s) * 1000);
	struct state state;
	struct actor actor = { .slurm = { &setup->catalog, config, deadline },
			       .state = &state,
			       .health_run = health,
			       .steps_print_notices = run->steps_print_notices,
			       .outcome = outcome };
	struct observation observation = { .setup = setup,
					   .earlier = &state,
					   .node = &actor.node,
					   .health_run = health,
					   .unscheduled = run->unscheduled,
					   .probe = run->probe,
					   .outcome = outcome };

	*outcome = (struct outcome){ .action = "none" };
	if (config_require_state_dir(config, err) < 0)
		return -1;
	setup->catalog.granted[TIER_CONTROL] = config->mode == MODE_ENFORCE;
	read_state(config, &state, outcome);
	account_for_config(setup, &actor);
	if (run->inspected) {
		outcome->survey = run->inspected->survey;
		run->inspected->survey = (struct survey){ .whole_node = false };
	} else {
		read_hardware(setup, run, &state, deadline, &outcome->survey);
	}
	if (!health)
		actor.slurm.deadline = deadline_in(HOOK_SLURM_MS);
	/* An admin may have lifted our drain. A hook on a healthy node calls nobody. */
	if (health || faults_any_standing(&state.faults) || state.drain.reason[0])
		act_read_node(&actor);

	struct error unsaved;
	const bool saved = update_state(&actor, remember_survey, &observation, &unsaved);

	/* Any user can fill the disk, and no later run could then count this one. A busy lock
	 * is different: only root can hold it, and it passes. */
	if (health && !run->unscheduled && !saved && unsaved.code != EWOULDBLOCK)
		faults_confirm_all(&state.faults);
	actor.may_undrain = health && saved;
	actor.awaits_test = actor.may_undrain && actor.node.drained &&
			    policy_return_awaits_test(&state, &actor.node, config) &&
			    probe_plan_is_feasible(setup, &outcome->survey.facts, &actor.node);
	if (health || faults_any_standing(&state.faults))
		act(&actor, run, saved);
	if (is_prolog(run)) {
		act_on_training(&actor, run->job);
		act_on_deep_check(&actor, run->job);
	}
	if (!actor.controller_silent) {
		wedge_recognise(&actor.slurm, &state, run->job, outcome);
		job_hits_attend(&actor.slurm, &state, actor.node.drained || actor.node.down,
				is_prolog(run) || is_epilog(run) ? run->job : NULL, outcome);
	}
	wedge_stop_user(&actor.slurm, run->job, outcome);
	if (health && !saved)
		events_add(&outcome->events, "unknown", "%s cannot save its state", config->node);
	remember_add_standing(&state, &outcome->findings);
	LIST_EACH (trouble, &outcome->troubles)
		*LIST_APPEND(&outcome->findings) = *trouble;
	publish(setup, &actor, run, saved);
	if (health)
		tidy_job_records(config, &actor, started);
	if (health && !run->unscheduled && saved && !actor.controller_silent)
		outcome->test_due = find_test_due(setup, &actor, started);
	if (health && saved)
		write_metrics(&actor, began);
	return 0;
}
