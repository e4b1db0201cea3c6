/* Carrying decisions out in Slurm. Private to enforce/. */
#pragma once

#include "cluster/slurm.h"
#include "enforce/drain_record.h"

struct actor {
	struct slurm slurm;
	struct state *state;
	struct slurm_node node; /* the latest view */
	bool health_run;
	bool may_undrain;
	bool awaits_test; /* before it returns */
	bool steps_print_notices;
	bool controller_silent; /* a call has failed, so further ones would only use up the time */
	bool job_judged;        /* refused, moved or told of a fault */
	struct deeds deeds;
	struct outcome *outcome;
};

static inline bool act_observing(const struct actor *actor)
{
	return actor->slurm.config->mode == MODE_OBSERVE;
}

/* Read the node's state into actor->node. Returns whether it is known. */
bool act_read_node(struct actor *actor);

/* Drain, reword or undrain as the policy says, and leave actor->node as Slurm then shows it. */
void act_on_node(struct actor *actor);

/* Act on what settling has brought to light: a hold to be shown, or a fault that a hook opened
 * just before we `lifted` the drain that it relied on. Returns whether there was anything. */
bool act_follow_up(struct actor *actor, bool lifted);

/* If one is called for, and drain.reboot_limit has room. */
void act_ask_for_reboot(struct actor *actor);

/* Refuse the job, move it or let it run, after act_on_node. Sets outcome->fail_prolog. */
void act_on_job(struct actor *actor, const struct job *job, const struct job_decision *decision);

/* Keep the job off a link that is still training, if it can be moved, and drain nothing. */
void act_on_training(struct actor *actor, const struct job *job);

/* In a prolog: tell a job that runs of the GPUs that its deep check did not pass. */
void act_on_deep_check(const struct actor *actor, const struct job *job);
