/* What a run does about the node. */
#include "enforce/act.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "enforce/drain_limit.h"
#include "enforce/probe_hold.h"
#include "state/probe_lock.h"

static bool succeeded(struct actor *actor, int rc, const char *what, struct error *err)
{
	if (rc == 0)
		return true;
	actor->controller_silent = true;
	error_prefix(err, "cannot %s", what);
	TEXT_FORMAT(actor->outcome->detail, "%s", err->text);
	/* Observing needs no Slurm. */
	if (!act_observing(actor)) {
		outcome_add_trouble(actor->outcome, "nhc.slurm", STATUS_UNKNOWN, err->text);
		log_error("%s", err->text);
	}
	return false;
}

static const char reading[] = "read the node's state in Slurm";

/* Fetches every node if the view leaves that open, so it is for the eve of a change. */
static bool rule_out_down(struct actor *actor)
{
	struct error err;

	return !slurm_node_may_be_down(&actor->node) ||
	       succeeded(actor, slurm_read_node_exactly(&actor->slurm, &actor->node, &err), reading,
			 &err);
}

bool act_read_node(struct actor *actor)
{
	struct error err;

	if (actor->controller_silent ||
	    (act_observing(actor) && !slurm_is_configured(actor->slurm.config)))
		return false;
	if (!succeeded(actor, slurm_read_node(&actor->slurm, &actor->node, &err), reading, &err)) {
		actor->outcome->node_is_unregistered = err.code == ESRCH;
		return false;
	}
	/* Our drain has gone: only a node that is not down has been resumed. */
	return actor->node.drained || !actor->state->drain.reason[0] || rule_out_down(actor);
}

/* Slurm has no "only if the reason is still ours", so look once more, as late as can be. */
static bool look_before_change(struct actor *actor)
{
	return act_read_node(actor) && rule_out_down(actor);
}

static struct node_decision decide(const struct actor *actor)
{
	struct node_decision decision = policy_for_node(actor->state, &actor->node,
							actor->slurm.config, actor->may_undrain);

	if (decision.action == NODE_UNDRAIN && actor->awaits_test) {
		decision.action = NODE_LEAVE;
		decision.why = "stays drained until its GPUs have been tested";
	}
	return decision;
}

/* `event` is the kind under which the history keeps it, or NULL for syslog alone. */
static void announce(struct actor *actor, const char *event, const char *done, const char *reason)
{
	struct outcome *outcome = actor->outcome;

	TEXT_FORMAT(outcome->detail, "%s %s%s%s", done, actor->slurm.config->node,
		    reason[0] ? ": " : "", reason);
	log_notice("%s", outcome->detail);
	if (event)
		events_add(&outcome->events, event, "%s", outcome->detail);
}

static bool drain(struct actor *actor, const struct reason *reason, const char *event,
		  const char *done)
{
	struct error err;

	if (!succeeded(actor, slurm_drain(&actor->slurm, reason->text, &err), "drain the node",
		       &err))
		return false;
	actor->outcome->action = "drain";
	announce(actor, event, done, reason->text);
	return true;
}

static bool undrain(struct actor *actor)
{
	struct error err;
	/* Where the lock cannot be had for any other cause, no probe has it either. */
	const int lock_fd = probe_lock_try(actor->slurm.config->state_dir, &err);

	if (lock_fd < 0 && err.code == EBUSY) {
		TEXT_FORMAT(actor->outcome->detail, "%s stays drained while a probe runs",
			    actor->slurm.config->node);
		return false;
	}
	actor->deeds.lifted = true;

	const int rc = slurm_undrain(&actor->slurm, &err);

	if (lock_fd >= 0)
		close(lock_fd);
	if (!succeeded(actor, rc, "undrain the node", &err))
		return false;
	actor->outcome->action = "undrain";
	actor->node.drained = false;
	actor->node.reason[0] = '\0';
	return true;
}

/* Returns whether that is news: every run repeats it to syslog, but not to the history. */
static bool withhold(struct actor *actor, enum withheld why)
{
	actor->deeds.withheld = why;
	LIST_EACH (fault, &actor->state->faults)
		if (!fault->dormant && fault->withheld != why)
			return true;
	return false;
}

/* `count` is NULL if there is none. */
static void stay_past_limit(struct actor *actor, const struct drain_count *count)
{
	struct outcome *outcome = actor->outcome;
	struct note why = { "the drains cannot be counted against drain.limit" };

	if (count)
		TEXT_FORMAT(why.text,
			    "drain.limit is %lld, and %lld other nodes are drained as degraded",
			    (long long)count->limit, (long long)count->census.ahead);
	TEXT_FORMAT(outcome->detail, "%s STAYS IN SERVICE: %s; its fault: %s",
		    actor->slurm.config->node, why.text, outcome->reason.text);
	log_error("%s", outcome->detail);
	if (withhold(actor, WITHHELD_BY_LIMIT) || actor->deeds.lifted)
		events_add(&outcome->events, "limit", "%s", outcome->detail);
}

static const char counting[] = "count the cluster's drains";

static struct drain_census dated(const struct actor *actor, struct drain_census census)
{
	census.at_s = actor->outcome->survey.facts.host.uptime_s;
	return census;
}

/* Hooks do not run together, so the rounds that health runs have sat out are nothing to them. */
static int await_turn(const struct actor *actor, enum drain_kind kind,
		      const struct drain_census *last, struct drain_count *count, struct error *err)
{
	const int rc = drain_limit_await_turn(&actor->slurm, kind, actor->health_run ? last : NULL,
					      count, err);

	if (!actor->health_run)
		count->census.rounds = count->census.ahead == last->ahead ? last->rounds : 0;
	return rc;
}

/* Returns whether it did. So it does if it cannot count. Leaves actor->node as Slurm then shows it.
 */
static bool withdraw_if_past_limit(struct actor *actor)
{
	struct drain_count count;
	struct error err;
	const bool counted = succeeded(
		actor, drain_limit_count_after(&actor->slurm, DRAINS_DEGRADED, &count, &err),
		counting, &err);

	/* A controller that cannot send every node in time may still answer for one. */
	actor->controller_silent = false;
	actor->deeds.shares_cause = count.shared_cause;
	if (counted)
		actor->deeds.census = dated(actor, count.census);
	if (!act_read_node(actor) || count.may_go || !rule_out_down(actor) ||
	    !policy_may_withdraw(actor->state, &actor->node) || !undrain(actor))
		return false;
	stay_past_limit(actor, counted ? &count : NULL);
	if (!actor->health_run)
		slurm_await_ping(&actor->slurm);
	return true;
}

static void drain_within_limit(struct actor *actor, const struct reason *reason)
{
	const struct config *config = actor->slurm.config;
	const struct drain_census *last = &actor->state->drain.census;
	struct drain_count count = { *last, policy_drain_limit(config->drain_limit, last->peers) };
	struct error err;

	if (policy_counted_past_limit(actor->state, config, actor->health_run,
				      actor->outcome->survey.facts.host.uptime_s)) {
		stay_past_limit(actor, &count);
		return;
	}
	if (!succeeded(actor, await_turn(actor, DRAINS_DEGRADED, last, &count, &err), counting,
		       &err))
		return;
	if (count.may_go) {
		/* An admin may have drained it while we waited. */
		if (look_before_change(actor) && decide(actor).action == NODE_DRAIN_WITHIN_LIMIT &&
		    drain(actor, reason, "drain", "drained") && withdraw_if_past_limit(actor))
			actor->outcome->action = "none";
		return;
	}
	actor->deeds.census = dated(actor, count.census);
	if (count.census.ahead >= count.limit)
		stay_past_limit(actor, &count);
	else
		announce(actor, NULL, "the controller is slow, so a later run will drain",
			 reason->text);
}

/* As when a temperature has moved. */
static bool differs_in_figures_only(const char *a, const char *b)
{
	static const char digits[] = "0123456789";

	if (!reason_same_device(a, b))
		return false;
	for (; *a && (*a == *b || isdigit((unsigned char)*a)); a++, b++) {
		a += strspn(a, digits);
		b += strspn(b, digits);
		if (!*a || *a != *b)
			break;
	}
	return *a == *b;
}

static void reword(struct actor *actor, const struct reason *reason)
{
	const char *shown = actor->node.reason;
	const bool newly_held =
		reason_read_marks(reason->text).hold && !reason_read_marks(shown).hold;
	const char *event = differs_in_figures_only(shown, reason->text) ? NULL : "reword";

	/* New figures in our own reason do a node that is down no harm, and come with every run. */
	if ((event || newly_held) && (!rule_out_down(actor) || decide(actor).action != NODE_REWORD))
		return;
	if (drain(actor, reason, newly_held ? "hold" : event,
		  newly_held ? "holding" : "gave a new reason to"))
		act_read_node(actor);
}

static void observe_node(struct actor *actor, const struct node_decision *decision)
{
	/* Without Slurm, say what would happen to a node in service. */
	const bool would_drain =
		actor->node.known ? decision->action != NODE_LEAVE : decision->reason.text[0];

	if (decision->action == NODE_UNDRAIN) {
		actor->outcome->action = "undrain";
		announce(actor, NULL, "observe mode: would undrain", "");
	} else if (would_drain) {
		actor->outcome->action = "drain";
		announce(actor, withhold(actor, WITHHELD_BY_OBSERVING) ? "would_drain" : NULL,
			 "observe mode: would drain", decision->reason.text);
	} else {
		TEXT_FORMAT(actor->outcome->detail, "observe mode: would change nothing");
	}
}

static void carry_out(struct actor *actor, const struct node_decision *decision)
{
	actor->outcome->reason = decision->reason;
	switch (decision->action) {
	case NODE_LEAVE:
		break;
	case NODE_DRAIN:
		if (rule_out_down(actor) && decide(actor).action == NODE_DRAIN &&
		    drain(actor, &decision->reason, "drain", "drained"))
			act_read_node(actor);
		break;
	case NODE_REWORD:
		reword(actor, &decision->reason);
		break;
	case NODE_DRAIN_WITHIN_LIMIT:
		drain_within_limit(actor, &decision->reason);
		break;
	case NODE_UNDRAIN:
		if (look_before_change(actor) && decide(actor).action == NODE_UNDRAIN &&
		    undrain(actor))
			announce(actor, "undrain", "returned to service", "");
		break;
	}
}

static void log_unconfirmed(const struct actor *actor)
{
	LIST_EACH (fault, &actor->state->faults)
		if (fault->sightings)
			log_notice("warning: %s; it drains %s if %lld health runs in a row see it",
				   reason_describe(&fault->finding).text, actor->slurm.config->node,
				   (long long)actor->slurm.config->degraded_runs);
}

static void lift_abandoned_hold(struct actor *actor)
{
	struct error err;
	const int lifted = probe_hold_release_abandoned(&actor->slurm, &err);

	if (!succeeded(actor, lifted < 0 ? -1 : 0, "undrain the node after a probe", &err) ||
	    !lifted)
		return;
	actor->node.probing = false;
	actor->outcome->action = "undrain";
	announce(actor, "probe", "lifted the drain of an interrupted probe on", "");
}

void act_on_node(struct actor *actor)
{
	const struct node_decision decision = decide(actor);
	const bool was_drained = actor->node.drained;

	if (actor->health_run)
		log_unconfirmed(actor);
	if (act_observing(actor)) {
		actor->outcome->reason = decision.reason;
		observe_node(actor, &decision);
		return;
	}
	TEXT_FORMAT(actor->outcome->detail, "%s %s", actor->slurm.config->node,
		    decision.why ? decision.why : "left as it is");
	carry_out(actor, &decision);
	if (actor->health_run && actor->node.probing && !actor->controller_silent)
		lift_abandoned_hold(actor);
	/* The run that drained it may have ended before it could count again. */
	if (actor->health_run && was_drained && !actor->state->drain.hold &&
	    !actor->controller_silent && policy_may_withdraw(actor->state, &actor->node) &&
	    !policy_counted_within_limit(actor->state, actor->slurm.config))
		withdraw_if_past_limit(actor);
}

bool act_follow_up(struct actor *actor, bool lifted)
{
	const enum node_action action = decide(actor).action;
	const bool returned = lifted && !actor->outcome->reason.text[0];
	const bool due = action == NODE_REWORD || (lifted && action == NODE_DRAIN) ||
			 (returned && action == NODE_DRAIN_WITHIN_LIMIT);

	if (!due || !act_read_node(actor))
		return false;

	const struct node_decision decision = decide(actor);

	if (decision.action == action)
		carry_out(actor, &decision);
	return true;
}

/* A reboot cannot be withdrawn, so the turn is all that keeps to the limit. */
static bool may_reboot_now(struct actor *actor)
{
	const struct config *config = actor->slurm.config;
	const struct drain_census *last = &actor->state->drain.reboot_census;
	struct drain_count count;
	struct error err;

	if (policy_census_says_wait(last, config->reboot_limit, actor->health_run,
				    actor->outcome->survey.facts.host.uptime_s) ||
	    actor->controller_silent ||
	    !succeeded(actor, await_turn(actor, DRAINS_REBOOTING, last, &count, &err),
		       "count the cluster's reboots", &err))
		return false;
	if (count.may_go)
		return true;
	actor->deeds.reboot_census = dated(actor, count.census);
	/* Or all that wait would count again together, and leave the room unused in between. */
	actor->deeds.reboot_census.at_s.value -= deadline_in(0).at_ms % (count.census.nodes + 1);
	TEXT_FORMAT(actor->outcome->detail,
		    "%s waits for its reboot: drain.reboot_limit is %lld, and %lld other nodes are "
		    "being rebooted",
		    config->node, (long long)count.limit, (long long)count.census.ahead);
	log_notice("%s", actor->outcome->detail);
	if (!fact_measured(last->at_s))
		events_add(&actor->outcome->events, "limit", "%s", actor->outcome->detail);
	return false;
}

void act_ask_for_reboot(struct actor *actor)
{
	const struct config *config = actor->slurm.config;
	struct error err;

	/* The call replaces the reason, whoever has set it. */
	if (!policy_for_reboot(actor->state, &actor->node, config).text[0] ||
	    !may_reboot_now(actor) || !look_before_change(actor))
		return;

	const struct reason reason = policy_for_reboot(actor->state, &actor->node, config);

	if (!reason.text[0] || !succeeded(actor, slurm_reboot(&actor->slurm, reason.text, &err),
					  "ask for a reboot", &err))
		return;
	actor->deeds.asked_for_reboot = true;
	actor->outcome->reason = reason;
	if (strcmp(actor->outcome->action, "none") == 0)
		actor->outcome->action = "reboot";
	announce(actor, "reboot", "asked Slurm to reboot", reason.text);
	act_read_node(actor);
}
