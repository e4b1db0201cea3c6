#include "enforce/act.h"

#include "base/log.h"
#include "base/text.h"
#include "enforce/drain_limit.h"

void outcome_add_trouble(struct outcome *outcome, const char *check, const char *text)
{
	struct finding *finding = LIST_APPEND(&outcome->troubles);

	finding->status = STATUS_UNKNOWN;
	TEXT_COPY(finding->check, check);
	TEXT_COPY(finding->message, text);
	log_error("%s", text);
}

static bool observing(const struct actor *actor)
{
	return actor->slurm.config->mode == MODE_OBSERVE;
}

static bool succeeded(struct actor *actor, int rc, const char *what, struct error *err)
{
	if (rc == 0)
		return true;
	actor->controller_silent = true;
	error_prefix(err, "cannot %s", what);
	TEXT_FORMAT(actor->outcome->detail, "%s", err->text);
	/* Observing needs no Slurm. */
	if (!observing(actor))
		outcome_add_trouble(actor->outcome, "nhc.slurm", err->text);
	return false;
}

bool act_read_node(struct actor *actor)
{
	struct error err;

	if (actor->controller_silent || (observing(actor) && !slurm_conf_path(actor->slurm.config)))
		return false;
	return succeeded(actor, slurm_read_node(&actor->slurm, &actor->node, &err),
			 "read the node's state in Slurm", &err);
}

static struct node_decision decide(const struct actor *actor)
{
	return policy_for_node(actor->state, &actor->node, actor->slurm.config, actor->may_undrain);
}

static void announce(struct actor *actor, const char *action, const char *done, const char *reason)
{
	struct outcome *outcome = actor->outcome;

	outcome->action = action;
	TEXT_FORMAT(outcome->detail, "%s %s%s%s", done, actor->slurm.config->node,
		    reason[0] ? ": " : "", reason);
	log_notice("%s", outcome->detail);
}

static bool drain(struct actor *actor, const struct reason *reason)
{
	struct error err;

	return succeeded(actor, slurm_drain(&actor->slurm, reason->text, &err), "drain the node",
			 &err);
}

static bool undrain(struct actor *actor)
{
	struct error err;

	actor->lifted = true;
	if (!succeeded(actor, slurm_undrain(&actor->slurm, &err), "undrain the node", &err))
		return false;
	actor->node.drained = false;
	actor->node.reason[0] = '\0';
	return true;
}

static void stay_past_limit(struct actor *actor, const struct drain_count *count)
{
	struct outcome *outcome = actor->outcome;

	outcome->action = "none";
	TEXT_FORMAT(outcome->detail,
		    "%s STAYS IN SERVICE: drain.limit is %lld, and %lld other nodes are drained as "
		    "degraded; its fault: %s",
		    actor->slurm.config->node, (long long)count->limit, (long long)count->ahead,
		    outcome->reason.text);
	log_error("%s", outcome->detail);
}

static void drain_within_limit(struct actor *actor, const struct reason *reason)
{
	static const char counting[] = "count the cluster's drains";
	struct drain_count count;
	struct error err;

	if (!succeeded(actor, drain_limit_count_before(&actor->slurm, &count, &err), counting,
		       &err))
		return;
	if (count.ahead >= count.limit) {
		stay_past_limit(actor, &count);
		return;
	}
	/* An admin may have drained it while we waited. */
	if (!act_read_node(actor) || decide(actor).action != NODE_DRAIN_WITHIN_LIMIT ||
	    !drain(actor, reason))
		return;
	announce(actor, "drain", "drained", reason->text);
	if (!succeeded(actor, drain_limit_count_after(&actor->slurm, &count, &err), counting,
		       &err) ||
	    !act_read_node(actor))
		return;
	if (count.ahead >= count.limit && reason_is_degraded(actor->node.reason) &&
	    !actor->node.reboot_pending && !actor->node.down && undrain(actor))
		stay_past_limit(actor, &count);
}

static void observe_node(struct actor *actor, const struct node_decision *decision)
{
	/* Without Slurm, say what would happen to a node in service. */
	const bool would_drain =
		actor->node.known ? decision->action != NODE_LEAVE : decision->reason.text[0];

	if (decision->action == NODE_UNDRAIN)
		announce(actor, "undrain", "observe mode: would undrain", "");
	else if (would_drain)
		announce(actor, "drain", "observe mode: would drain", decision->reason.text);
	else
		TEXT_FORMAT(actor->outcome->detail, "observe mode: would change nothing");
}

void act_on_node(struct actor *actor)
{
	const struct node_decision decision = decide(actor);

	actor->outcome->reason = decision.reason;
	if (observing(actor)) {
		observe_node(actor, &decision);
		return;
	}
	TEXT_FORMAT(actor->outcome->detail, "%s %s", actor->slurm.config->node,
		    decision.why ? decision.why : "left as it is");
	switch (decision.action) {
	case NODE_LEAVE:
		break;
	case NODE_DRAIN:
	case NODE_REWORD:
		if (!drain(actor, &decision.reason))
			break;
		announce(actor, "drain",
			 decision.action == NODE_DRAIN ? "drained" : "gave a new reason to",
			 decision.reason.text);
		act_read_node(actor);
		break;
	case NODE_DRAIN_WITHIN_LIMIT:
		drain_within_limit(actor, &decision.reason);
		break;
	case NODE_UNDRAIN:
		/* Slurm has no "only if the reason is still ours", so look once more, as late as
		 * can be. */
		if (act_read_node(actor) && decide(actor).action == NODE_UNDRAIN && undrain(actor))
			announce(actor, "undrain", "returned to service", "");
		break;
	}
}

/* Reaches the terminal of an srun or salloc; Slurm drops it for a batch job. */
static void tell_job(const struct actor *actor, const struct job *job, const char *what,
		     const struct reason *fault)
{
	char text[REASON_SIZE * 2];
	struct error ignored;

	log_notice("job %lld %s %s: %s", (long long)job->id, what, actor->slurm.config->node,
		   fault->text);
	TEXT_FORMAT(text, "gpu-nhc: this job %s %s: %s", what, actor->slurm.config->node,
		    fault->text);
	if (!actor->controller_silent && !observing(actor))
		slurm_notify(&actor->slurm, job->id, text, &ignored);
}

void act_on_job(struct actor *actor, const struct job *job, const struct job_decision *decision)
{
	const bool broken = decision->action == JOB_REFUSE;
	struct error ignored;

	if (decision->action == JOB_RUN)
		return;
	if (observing(actor)) {
		tell_job(actor, job,
			 broken ? "would, outside observe mode, be refused by"
				: "runs on the degraded node",
			 &decision->fault);
		return;
	}
	/* Slurm holds a job whose prolog fails, unless it has been requeued already. It is worth
	 * asking even a controller that was silent a moment ago. */
	const bool requeued = (broken || actor->node.drained) &&
			      slurm_requeue(&actor->slurm, job->id, &ignored) == 0;

	actor->outcome->fail_prolog = broken || requeued;
	actor->job_cancelled = broken && !requeued;
	if (requeued)
		log_notice("job %lld is requeued away from %s: %s", (long long)job->id,
			   actor->slurm.config->node, decision->fault.text);
	else
		tell_job(actor, job, broken ? "is refused by" : "runs on the degraded node",
			 &decision->fault);
}
