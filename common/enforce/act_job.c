/* What a prolog does about its job. */
#include "base/log.h"
#include "base/text.h"
#include "cluster/job.h"
#include "enforce/act.h"
#include "report/job_words.h"

static void tell_job(const struct actor *actor, const struct job *job, const char *what,
		     const struct reason *fault)
{
	struct outcome *outcome = actor->outcome;
	char text[sizeof("gpu-nhc: ") + sizeof(outcome->notice.text)];
	struct note notice;
	struct error ignored;

	log_notice("job %lld %s %s: %s", (long long)job->id, what, actor->slurm.config->node,
		   fault->text);
	if (act_observing(actor))
		return;
	TEXT_FORMAT(notice.text, "this job %s %s: %s", what, actor->slurm.config->node,
		    fault->text);
	TEXT_FORMAT(text, "gpu-nhc: %s", notice.text);
	if (actor->steps_print_notices && !outcome->fail_prolog)
		outcome->notice = notice;
	else if (!actor->controller_silent)
		slurm_notify(&actor->slurm, job->id, text, &ignored);
}

static void remark(const struct actor *actor, const struct slurm_job *job, enum remark_kind kind,
		   const struct reason *fault)
{
	const struct config *config = actor->slurm.config;
	const struct reason text =
		job_words_remark(kind, job->restarts.value, config->node, fault->text);
	struct error err;

	if (config->job_comment && slurm_add_comment(&actor->slurm, job, text.text, &err) < 0)
		log_notice("job %lld: its AdminComment was left as it is: %s", (long long)job->id,
			   err.text);
}

/* `or_refuse` is for a job that will not run here whatever comes of it. */
static bool requeue(struct actor *actor, const struct job *job, const struct reason *fault,
		    bool or_refuse)
{
	struct slurm_job listed;
	struct error ignored;

	if (slurm_read_job_by_id(&actor->slurm, job->id, &listed, &ignored) < 0)
		return false;
	if (slurm_requeue(&actor->slurm, &listed, &ignored) < 0) {
		if (or_refuse)
			remark(actor, &listed, REMARK_REFUSED, fault);
		return false;
	}
	listed.restarts = fact_of(job->restarts);
	remark(actor, &listed, REMARK_MOVED, fault);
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
		(broken || actor->node.drained) && requeue(actor, job, &decision->fault, broken);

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
	    !requeue(actor, job, &fault, false))
		tell_job(actor, job, "starts before all links are up on", &fault);
}
