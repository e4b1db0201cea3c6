/* What a prolog does about its job. */
#include "base/log.h"
#include "base/text.h"
#include "enforce/act.h"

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
	if (!actor->controller_silent && !act_observing(actor))
		slurm_notify(&actor->slurm, job->id, text, &ignored);
}

static bool requeue(struct actor *actor, const struct job *job, const struct reason *fault)
{
	struct error ignored;

	if (slurm_requeue(&actor->slurm, job->id, &ignored) < 0)
		return false;
	log_notice("%s", events_add(&actor->outcome->events, "requeue",
				    "job %lld is requeued away from %s: %s", (long long)job->id,
				    actor->slurm.config->node, fault->text)
				 ->text);
	return true;
}

void act_on_job(struct actor *actor, const struct job *job, const struct job_decision *decision)
{
	const bool broken = decision->action == JOB_REFUSE;

	if (decision->action == JOB_RUN)
		return;
	actor->job_judged = true;
	if (act_observing(actor)) {
		tell_job(actor, job,
			 broken ? "would, outside observe mode, be refused by"
				: "runs on the degraded node",
			 &decision->fault);
		return;
	}
	/* Slurm holds a job whose prolog fails, unless it has been requeued already. It is worth
	 * asking even a controller that was silent a moment ago. */
	const bool requeued =
		(broken || actor->node.drained) && requeue(actor, job, &decision->fault);

	actor->outcome->fail_prolog = broken || requeued;
	actor->deeds.job_cancelled = broken && !requeued;
	if (actor->deeds.job_cancelled)
		events_add(&actor->outcome->events, "refuse", "job %lld is refused by %s: %s",
			   (long long)job->id, actor->slurm.config->node, decision->fault.text);
	if (!requeued)
		tell_job(actor, job, broken ? "is refused by" : "runs on the degraded node",
			 &decision->fault);
}

/* A prolog that requeues and then succeeds sends a batch job back, and leaves the node in service.
 */
void act_on_training(struct actor *actor, const struct job *job)
{
	const struct outcome *outcome = actor->outcome;
	const struct finding *link =
		policy_awaited_link(&outcome->findings, job, &outcome->survey.job_devices);

	if (!link || actor->job_judged)
		return;

	const struct reason fault = reason_describe(link);

	if (act_observing(actor) || link->training != TRAINING_EXPECTED ||
	    !requeue(actor, job, &fault))
		tell_job(actor, job, "starts before all links are up on", &fault);
}
