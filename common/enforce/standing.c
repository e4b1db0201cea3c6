#include "enforce/standing.h"

#include <string.h>

#include "cluster/slurm.h"
#include "enforce/drain_record.h"
#include "read/readers.h"
#include "state/store.h"

#define SLURM_MS 10000

int standing_read(const struct setup *setup, struct standing *standing, struct error *err)
{
	const struct config *config = &setup->config;
	const struct slurm slurm = { &setup->catalog, config, deadline_in(SLURM_MS) };
	struct outcome unused = { .action = "none" };

	*standing = (struct standing){ .node.known = false };
	if (config_require_state_dir(config, err) < 0 ||
	    store_read(config->state_dir, &standing->state, err) < 0)
		return -1;
	if (history_read(config->state_dir, &standing->history, &standing->history_trouble) == 0)
		standing->history_trouble.text[0] = '\0';
	if (slurm_is_configured(config))
		slurm_read_node(&slurm, &standing->node, &standing->slurm_trouble);
	else
		error_set(&standing->slurm_trouble, "slurm.conf was not found");
	if (slurm_node_may_be_down(&standing->node) && !standing->node.drained)
		slurm_read_node_exactly(&slurm, &standing->node, &standing->slurm_trouble);
	read_host(&setup->root, &unused.survey.facts.host);
	state_catch_up(&standing->state, &unused.survey.facts.host);
	drain_record_compare(&standing->state, &(struct observation){ .setup = setup,
								      .earlier = &standing->state,
								      .node = &standing->node,
								      .outcome = &unused });
	outcome_free(&unused);
	return 0;
}

void standing_free(struct standing *standing)
{
	state_free(&standing->state);
	LIST_FREE(&standing->history);
}

enum status standing_status(const struct standing *standing, const struct config *config)
{
	const struct state *state = &standing->state;

	if (faults_any_standing(&state->faults) || state->drain.hold ||
	    policy_drain_is_unrecorded(state, &standing->node))
		return STATUS_FAIL;
	LIST_EACH (spot, &state->blind_spots)
		if (spot->runs >= config->unknown_runs)
			return STATUS_UNKNOWN;
	return state->faults.count || pauses_in_force(&state->pauses).globs[0] ? STATUS_WARN
									       : STATUS_OK;
}

const char *standing_holder(const struct standing *standing)
{
	const struct slurm_node *node = &standing->node;

	if (!node->known)
		return NULL;
	if (node->probing || policy_drain_is_ours(&standing->state, node))
		return "gpu-nhc";
	return node->drained || node->down ? "other" : "nobody";
}

bool standing_is_past_limit(const struct standing *standing)
{
	return faults_any_past_limit(&standing->state.faults) && !standing->node.drained;
}

const char *standing_phase(const struct fault *fault)
{
	if (!fault->dormant)
		return "standing";
	if (fault->sightings)
		return "unconfirmed";
	return fault->stale ? "unjudged" : "clearing";
}

const struct event *standing_evidence(const struct standing *standing, const struct fault *fault)
{
	LIST_EACH (event, &standing->history)
		if (event->evidence[0] && event->time >= fault->since)
			return event;
	return NULL;
}

bool standing_is_hit_by(const struct event *event, const struct fault *fault)
{
	return strcmp(event->kind, "job_hit") == 0 && event->time >= fault->since &&
	       strcmp(event->device, fault->finding.device.name) == 0;
}
