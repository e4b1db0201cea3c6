/* Carrying decisions out in Slurm. Private to enforce/. */
#pragma once

#include "cluster/slurm.h"
#include "enforce/enforce.h"

struct actor {
	struct slurm slurm;
	struct state *state;
	struct slurm_node node; /* the latest view */
	bool may_undrain;
	bool controller_silent; /* a call has failed, so further ones would only use up the time */
	bool lifted;            /* we have undrained the node, or tried to */
	bool job_cancelled;     /* refused, and not requeued */
	struct outcome *outcome;
};

/* Read the node's state into actor->node. Returns whether it is known. */
bool act_read_node(struct actor *actor);

/* Drain, reword or undrain as the policy says, and leave actor->node as Slurm then shows it. */
void act_on_node(struct actor *actor);

/* Refuse the job, move it or let it run, after act_on_node. Sets outcome->fail_prolog. */
void act_on_job(struct actor *actor, const struct job *job, const struct job_decision *decision);

/* Log trouble of our own, and report it as a finding of `check`. */
void outcome_add_trouble(struct outcome *outcome, const char *check, const char *text);
