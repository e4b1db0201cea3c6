/* What a prolog does about its job. */
#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "cluster/job.h"
#include "enforce/act.h"
#include "enforce/job_output.h"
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
		TEXT_APPEND(outcome->notice.text, "%s%s", outcome->notice.text[0] ? "; and " : "",
			    notice.text);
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
		log_notice("job %lld: its AdminComment was not updated: %s", (long long)job->id,
			   err.text);
}

/* Slurm drops a notice to a batch job that has not started, and such a job leaves no output. */
static void write_to_output(const struct actor *actor, const struct slurm_job *job,
			    const struct slurm_batch *batch, const struct reason *fault)
{
	char line[sizeof(struct note) + sizeof(struct reason)];
	struct error err;

	TEXT_FORMAT(line, "gpu-nhc: this job is refused by %s: %s. %s.", actor->slurm.config->node,
		    fault->text,
		    batch->is_cron ? "This run is skipped, as Slurm cannot move a scrontab job"
				   : "It could not be requeued: submit it again, or release it if "
				     "Slurm holds it");
	if (batch->output[0] && job_output_append(batch->output, job->uid, line, &err) < 0)
		log_notice("job %lld: cannot write to its output file: %s", (long long)job->id,
			   err.text);
}

struct move {
	bool requeued;
	/* The leader of a heterogeneous job that may not be requeued; else its id is 0. */
	struct slurm_job stranded;
};

/* `or_refuse` is for a job that will not run here whatever comes of it. */
static struct move requeue(struct actor *actor, const struct job *job, const struct reason *fault,
			   bool or_refuse)
{
	const struct slurm *slurm = &actor->slurm;
	struct slurm_job listed;
	struct slurm_job latest;
	struct slurm_batch batch;
	struct move move = { .requeued = false };
	struct error err;

	if (slurm_read_leader(slurm, job->id, &listed, &err) < 0)
		return move;
	slurm_read_batch(slurm, &listed, &batch, &err);
	/* A requeued scrontab job waits for its next time, and a slow run is better than none. */
	if (batch.is_cron && !or_refuse)
		return move;
	move.requeued = slurm_requeue(slurm, &listed, &err) == 0 || err.code == EALREADY;
	if (!move.requeued && !or_refuse)
		return move;
	if (!move.requeued && err.code == EPERM && slurm_job_is_heterogeneous(&listed))
		move.stranded = listed;
	/* Another of its nodes may have written since. */
	if (slurm_read_job(slurm, listed.address, &latest, &err) == 0)
		listed = latest;
	listed.restarts = fact_of(job->restarts);
	/* Slurm lets nobody change a scrontab job. */
	if (!batch.is_cron)
		remark(actor, &listed, move.requeued ? REMARK_MOVED : REMARK_REFUSED, fault);
	if (!move.requeued || batch.is_cron)
		write_to_output(actor, &listed, &batch, fault);
	if (move.requeued)
		log_notice("%s", events_add(&actor->outcome->events, "requeue",
					    "job %lld %s %s: %s", (long long)job->id,
					    batch.is_cron ? "skips a run of its scrontab entry on"
							  : "is requeued away from",
					    slurm->config->node, fault->text)
					 ->text);
	return move;
}

void act_on_job(struct actor *actor, const struct job *job, const struct job_decision *decision)
{
	const bool broken = decision->action == JOB_REFUSE;

	if (decision->action == JOB_RUN)
		return;
	actor->job_judged = true;
	if (act_observing(actor)) {
		tell_job(actor, job,
			 broken ? "would, in enforce mode, be refused by"
				: "runs on the degraded node",
			 &decision->fault);
		return;
	}
	/* Slurm holds a job whose prolog fails, unless it has been requeued already. It is worth
	 * asking even a controller that was silent a moment ago. */
	const struct move move = broken || actor->node.drained
					 ? requeue(actor, job, &decision->fault, broken)
					 : (struct move){ .requeued = false };
	const bool requeued = move.requeued;
	struct error err;

	actor->outcome->fail_prolog = broken || requeued;
	actor->deeds.job_cancelled = broken && !requeued;
	if (actor->deeds.job_cancelled)
		events_add(&actor->outcome->events, "refuse", "job %lld is refused by %s: %s",
			   (long long)job->id, actor->slurm.config->node, decision->fault.text);
	if (!requeued)
		tell_job(actor, job, broken ? "is refused by" : "runs on the degraded node",
			 &decision->fault);
	/* After a failed prolog, Slurm 26.05 would leave it running, with all its nodes. */
	if (move.stranded.id && slurm_cancel_job(&actor->slurm, &move.stranded, &err) < 0 &&
	    err.code != EALREADY)
		log_error("job %lld: cannot cancel it: %s", (long long)move.stranded.id, err.text);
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
	    !requeue(actor, job, &fault, false).requeued)
		tell_job(actor, job, "starts before all links are up on", &fault);
}

static const char *why_untested(const struct actor *actor, const struct gpu *gpu)
{
	if (gpu->test_trouble[0])
		return gpu->test_trouble;
	if (check_is_idle(actor->slurm.config, actor->outcome->survey.paused.globs, CUDA_CHECK))
		return "the site has disabled or paused the test";
	return "the driver does not answer for it";
}

/* Silence would look like a pass. */
void act_on_deep_check(const struct actor *actor, const struct job *job)
{
	const struct outcome *outcome = actor->outcome;
	const struct gpu *missed = NULL;
	size_t passed = 0;
	size_t held = 0;
	struct reason why;
	struct note what;

	if (job->level != LEVEL_DEEP || outcome->fail_prolog)
		return;
	LIST_EACH (gpu, &outcome->survey.facts.gpus) {
		if (!pci_set_has(&outcome->survey.job_devices.gpus, gpu->pci))
			continue;
		held++;
		passed += fact_is(gpu->test_end, LOAD_OK);
		if (!missed && !fact_is(gpu->test_end, LOAD_OK))
			missed = gpu;
	}
	if (!missed)
		return;
	TEXT_FORMAT(what.text, "asked for the deep check, which passed %zu of its %zu GPUs on",
		    passed, held);
	TEXT_FORMAT(why.text, "%s has no verdict: %s", gpu_device(missed).name,
		    why_untested(actor, missed));
	tell_job(actor, job, what.text, &why);
}
