/* A node's status, from its state and from Slurm, without reading its devices. */
#pragma once

#include "cluster/node.h"
#include "state/history.h"
#include "survey/setup.h"

struct standing {
	struct state state; /* as the next run would find it, after any reboot or resume */
	struct slurm_node node;
	struct error slurm_trouble; /* why `node` is not known */
	struct events history;
	struct error history_trouble;
};

/* Changes nothing. Call standing_free whatever the result. */
int standing_read(const struct setup *setup, struct standing *standing, struct error *err);
void standing_free(struct standing *standing);

/* `fail` while a fault is active or the node is held. */
enum status standing_status(const struct standing *standing, const struct config *config);

/* Who keeps the node out of service: "gpu-nhc", "other" or "nobody". NULL if that is not known. */
const char *standing_holder(const struct standing *standing);

/* Whether a fault is active on a node that the cluster-wide limit keeps in service. */
bool standing_is_past_limit(const struct standing *standing);

/* "standing", "unconfirmed", "unjudged" (in this boot) or "clearing". */
const char *standing_phase(const struct fault *fault);

/* The first event with evidence since the fault opened, or NULL. */
const struct event *standing_evidence(const struct standing *standing, const struct fault *fault);

/* Whether the event tells of a job that was hit on the fault's device since the fault opened. */
bool standing_is_hit_by(const struct event *event, const struct fault *fault);
