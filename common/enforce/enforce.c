#include "enforce/enforce.h"

#include <string.h>

#include "base/text.h"
#include "enforce/act.h"
#include "enforce/remember.h"
#include "state/state_json.h"
#include "state/store.h"

/* A health run keeps the rest of its time for Slurm, and a hook gets this much more for it. */
#define HEALTH_SURVEY_PERCENT 60
#define HOOK_SLURM_MS 20000

static struct deadline health_deadline(const struct config *config)
{
	return deadline_in(config->health_deadline_s * 1000);
}

static int read_inspected_state(const struct setup *setup, struct state *state, struct error *err)
{
	const json_t *saved = recording_replayed(&setup->recording, "state");

	if (!saved || setup->config.state_dir_overridden)
		return store_read(setup->config.state_dir, state, err);
	*state = (struct state){ 0 };

	const int rc = state_from_json(state, saved, err);

	/* Those were another machine's processes. */
	state->stuck.count = 0;
	return rc;
}

void enforce_inspect(const struct setup *setup, struct survey_request request,
		     struct outcome *outcome)
{
	const json_t *asked = recording_replayed(&setup->recording, "asked");
	const char *asked_then[MOST_ASKED + 1] = { NULL };
	const struct slurm_node not_asked = { .known = false };
	struct state state;
	struct error err;

	*outcome = (struct outcome){ 0 };
	request.deadline = health_deadline(&setup->config);
	for (size_t i = 0; i < json_array_size(asked) && i < MOST_ASKED; i++) {
		asked_then[i] = json_string_value(json_array_get(asked, i));
		request.asked = asked_then;
	}

	const int rc = read_inspected_state(setup, &state, &err);

	if (setup->root.mirror)
		json_object_set_new(setup->recording.document, "state", state_to_json(&state));
	survey_read(&outcome->survey, setup, &state, &request);
	if (rc < 0)
		facts_note(&outcome->survey.facts, "the node's state was skipped: %s", err.text);
	remember_survey(&state, &(struct observation){ .setup = setup,
						       .survey = &outcome->survey,
						       .earlier = &state,
						       .node = &not_asked,
						       .findings = &outcome->findings });
	remember_add_standing(&state, &outcome->findings);
	state_free(&state);
}

static bool update_state(struct actor *actor, void (*change)(struct state *state, void *context),
			 void *context)
{
	struct state *state = actor->state;
	struct state updated;
	struct error err;
	const bool saved =
		store_update(actor->slurm.config->state_dir, &updated, change, context, &err) == 0;

	state_free(state);
	*state = updated;
	if (!saved) {
		error_prefix(&err, "cannot keep the node's state");
		outcome_add_trouble(actor->outcome, "nhc.state", err.text);
	}
	return saved;
}

static bool is_settled(const struct state *state, const char *reason)
{
	LIST_EACH (fault, &state->faults)
		if (!fault->announced)
			return false;
	return strcmp(state->drain.reason, reason) == 0 && !state->drain.adopt_prolog_error;
}

/* Record what Slurm now shows, so that a later run can tell an admin's resume from the rest. */
static void settle(struct actor *actor, bool reclaiming)
{
	const struct slurm_node *node = &actor->node;
	const bool ours = node->drained && reason_is_ours(node->reason) && !reclaiming;
	struct settlement settlement = {
		.faults = &actor->state->faults,
		.reason = ours ? node->reason : NULL,
		.lifted = actor->lifted && !node->drained,
		.prolog_error_expected = actor->outcome->fail_prolog && !node->drained,
		.refused_at_s = actor->job_cancelled ? actor->outcome->survey.facts.host.uptime_s
						     : fact_absent(),
	};

	if ((ours && !is_settled(actor->state, node->reason)) || settlement.lifted ||
	    settlement.prolog_error_expected || actor->job_cancelled)
		update_state(actor, remember_settlement, &settlement);
	actor->lifted = false;
}

static void act(struct actor *actor, const struct run *run, bool state_saved)
{
	struct job_decision job = { .action = JOB_RUN };
	const bool enforcing = actor->slurm.config->mode == MODE_ENFORCE;

	if (run->occasion == OCCASION_PROLOG)
		job = policy_for_job(&actor->state->faults, run->job,
				     &actor->outcome->survey.job_devices);
	if (job.action == JOB_REFUSE && enforcing && run->on_refusal)
		run->on_refusal();
	if (!actor->node.known)
		act_read_node(actor);

	const bool reclaiming = policy_drain_is_unrecorded(actor->state, &actor->node);

	act_on_node(actor);
	act_on_job(actor, run->job, &job);
	if (!enforcing || !state_saved)
		return;

	const bool returned = strcmp(actor->outcome->action, "undrain") == 0;

	settle(actor, reclaiming);
	/* A hook may have opened a fault just before the undrain, and relied on our drain. */
	if (returned && faults_any_standing(&actor->state->faults)) {
		act_on_node(actor);
		settle(actor, false);
	}
}

int enforce_run(struct setup *setup, const struct run *run, struct outcome *outcome,
		struct error *err)
{
	const struct config *config = &setup->config;
	const bool health = run->occasion == OCCASION_HEALTH;
	const struct deadline deadline =
		health ? health_deadline(config) : deadline_in(config->hook_deadline_s * 1000);
	const struct survey_request request = {
		.job = run->job,
		.may_write_cache = true,
		.deadline = health ? deadline_share(deadline, HEALTH_SURVEY_PERCENT) : deadline
	};
	struct state state;
	struct actor actor = { .slurm = { &setup->catalog, config, deadline },
			       .state = &state,
			       .outcome = outcome };
	struct error reported_on_update;

	*outcome = (struct outcome){ .action = "none" };
	if (config_require_state_dir(config, err) < 0)
		return -1;
	setup->catalog.granted[TIER_CONTROL] = config->mode == MODE_ENFORCE;
	store_read(config->state_dir, &state, &reported_on_update);
	survey_read(&outcome->survey, setup, &state, &request);
	if (!health)
		actor.slurm.deadline = deadline_in(HOOK_SLURM_MS);
	/* An admin may have acknowledged an open fault. A hook on a healthy node calls nobody. */
	if (health || faults_any_standing(&state.faults))
		act_read_node(&actor);

	const bool saved = update_state(&actor, remember_survey,
					&(struct observation){ .setup = setup,
							       .survey = &outcome->survey,
							       .earlier = &state,
							       .node = &actor.node,
							       .health_run = health,
							       .findings = &outcome->findings });

	actor.may_undrain = health && saved;
	if (health || faults_any_standing(&state.faults))
		act(&actor, run, saved);
	remember_add_standing(&state, &outcome->findings);
	LIST_EACH (trouble, &outcome->troubles)
		*LIST_APPEND(&outcome->findings) = *trouble;
	state_free(&state);
	return 0;
}

void outcome_free(struct outcome *outcome)
{
	survey_free(&outcome->survey);
	LIST_FREE(&outcome->findings);
	LIST_FREE(&outcome->troubles);
}
