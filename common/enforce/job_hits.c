#include "enforce/job_hits.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "cluster/accounting.h"
#include "enforce/job_output.h"
#include "enforce/job_response.h"
#include "report/job_words.h"
#include "state/job_store.h"

/* Slurm passes a notice on in its own time, and drops it once the job is being ended. */
#define NOTICE_TRAVELS_MS 150
/* With less time than this, a job is left to the next run. */
#define ATTENDING_MS 2000

/* What one run has taken on itself, under the record's lock, so that no other does the same. */
struct claim {
	const struct faults *faults;
	const struct wedge *wedge;
	const struct job_record *as_read;
	enum obstacle obstacle;
	bool node_is_out;

	struct incident hit;
	bool reports;
	bool announces;
	bool warns_of_corruption;
	bool responds;
};

static bool awaits_response(const struct job_record *record)
{
	return record->job.response.kind != RESPONSE_TELL && !record->responded;
}

static bool is_same_record(const struct job_record *a, const struct job_record *b)
{
	return a->started == b->started && a->job.restarts == b->job.restarts;
}

static void stake_claim(struct job_record *record, void *context)
{
	struct claim *claim = context;

	if (!is_same_record(record, claim->as_read))
		return;
	hit_enter(record, claim->faults);
	blame_wedge(record, claim->wedge);

	const struct incident *news = hit_find_unreported(record, claim->faults);
	const struct incident *hit = news ? news : hit_find(record, claim->faults);

	if (!hit)
		return;
	claim->hit = *hit;
	claim->reports = news != NULL;
	claim->announces = news && !hit_was_explained(record, news);
	claim->warns_of_corruption = claim->announces && hit_find_corruption(record);
	record->warned_of_corruption |= claim->warns_of_corruption;
	hit_mark_reported(record, claim->faults, claim->announces);
	/* Until the node is drained, a requeued job could come straight back to it. */
	claim->responds =
		awaits_response(record) && (claim->obstacle || claim->node_is_out ||
					    record->job.response.kind != RESPONSE_REQUEUE);
	record->responded |= claim->responds;
}

/* What Slurm did not take. The user then hears from a task that fails, or from the epilog. */
struct setback {
	const struct job_record *as_read;
	bool unannounced;
	bool unresponded;
};

static void withdraw_claim(struct job_record *record, void *context)
{
	const struct setback *setback = context;

	if (!is_same_record(record, setback->as_read))
		return;
	record->responded &= !setback->unresponded;
	record->warned_of_corruption &= !setback->unannounced;
	LIST_EACH (incident, &record->incidents)
		incident->announced &= !setback->unannounced;
}

static struct reason fault_remark(const struct job_record *record, const struct incident *hit)
{
	return job_words_remark(REMARK_FAULT, 0, record->node, reason_describe(&hit->finding).text);
}

static bool notify_user(const struct victim *victim, const struct claim *claim)
{
	const struct job_record *record = victim->record;
	const struct job_notice notice = job_words_hit(&(struct hit_news){
		.record = record,
		.hit = claim->announces ? &claim->hit : NULL,
		.corrupts = claim->warns_of_corruption,
		.sequel = claim->responds ? job_words_sequel(&record->job.response, claim->obstacle)
					  : job_words_sequel(NULL, OBSTACLE_NONE) });
	struct error err;

	if (slurm_notify(victim->slurm, victim->leader.id, notice.text, &err) == 0)
		return true;
	log_notice("job %lld: cannot notify its user: %s", (long long)record->job.id, err.text);
	return false;
}

static void carry_out(struct victim *victim, const struct claim *claim, struct events *events)
{
	const struct job_record *record = victim->record;
	const bool acts = claim->responds && !claim->obstacle;
	struct setback setback = { record };
	struct job_record latest = { .refused = false };
	struct error err;

	if ((claim->announces || claim->responds) && !notify_user(victim, claim))
		setback.unannounced = claim->announces;

	const struct deadline delivered = deadline_in(NOTICE_TRAVELS_MS);

	if (claim->reports)
		victim_add_event(victim, &claim->hit, "job_hit", "is hit on", events);
	if (claim->reports && claim->hit.blame == BLAME_HARDWARE &&
	    (claim->announces || !job_words_names_fault_on(victim->leader.comment, record->node)))
		victim_remark(victim, fault_remark(record, &claim->hit).text);
	if (acts) {
		deadline_sleep_until(delivered);
		setback.unresponded = !victim_respond(victim, &claim->hit, events);
	}
	if (setback.unannounced || setback.unresponded)
		job_store_update(victim->slurm->config->state_dir, record->job.id, &latest,
				 withdraw_claim, &setback, &err);
	job_record_free(&latest);
}

/* Returns false if the controller is silent. */
static bool attend(const struct slurm *slurm, const struct job_record *record, struct claim claim,
		   struct events *events)
{
	struct victim victim = { slurm, record };
	struct job_record latest;
	struct error err;

	if (victim_read(&victim, &err) < 0 ||
	    (awaits_response(record) &&
	     slurm_read_batch(slurm, &victim.leader, &victim.batch, &err) < 0)) {
		if (err.code != ESRCH)
			log_error("job %lld is hit, and a later run will notify it: %s",
				  (long long)record->job.id, err.text);
		return err.code == ESRCH;
	}
	/* One that is ending is its epilog's to deal with. */
	if (!victim_is_same_try(&victim) ||
	    !text_has_word("RUNNING SUSPENDED STOPPED", " ", victim.own.state))
		return true;
	claim.as_read = record;
	claim.obstacle = victim_obstacle(&victim);
	if (job_store_update(slurm->config->state_dir, record->job.id, &latest, stake_claim, &claim,
			     &err) < 0) {
		log_error("job %lld: cannot save its record: %s", (long long)record->job.id,
			  err.text);
		/* The AdminComment is then the only memory of what an earlier run has done. */
		if (job_words_names_fault_on(victim.leader.comment, record->node)) {
			claim.reports = claim.announces = false;
			claim.responds &=
				!claim.obstacle && record->job.response.kind != RESPONSE_SIGNAL;
		}
	}
	job_record_free(&latest);
	carry_out(&victim, &claim, events);
	return true;
}

void job_hits_attend(const struct slurm *slurm, const struct state *state, bool node_is_out,
		     const struct job *except, struct outcome *outcome)
{
	const struct claim claim = { &state->faults, &outcome->wedge, .node_is_out = node_is_out };
	struct job_records running = { 0 };

	if (!faults_any_standing(&state->faults))
		return;
	job_store_list_running(slurm->config->state_dir, outcome->survey.facts.host.boot_id,
			       &running);
	LIST_EACH (record, &running) {
		if (record->job.level == LEVEL_OFF || (except && except->id == record->job.id))
			continue;
		hit_enter(record, claim.faults);

		const struct incident *hit = hit_find(record, claim.faults);

		if (!hit || !(hit_find_unreported(record, claim.faults) || awaits_response(record)))
			continue;
		if (slurm->config->mode == MODE_OBSERVE)
			log_notice("job %lld is hit, and would, in enforce mode, be notified: %s",
				   (long long)record->job.id, reason_describe(&hit->finding).text);
		else if (deadline_left(slurm->deadline) < ATTENDING_MS ||
			 !attend(slurm, record, claim, &outcome->events))
			break;
	}
	job_records_free(&running);
}

/* A job that its user cancelled, that ran out of time or that succeeded is left as it ended. */
static bool has_failed_of_hit(const struct victim *victim, struct job_ending ending)
{
	const struct job_record *record = victim->record;
	struct slurm_node node = { .known = false };
	struct error err;

	return record->job.response.kind == RESPONSE_REQUEUE && !record->responded &&
	       !ending.restarts_anyway && victim_is_same_try(victim) &&
	       slurm_job_has_failed(victim->slurm, &victim->leader) &&
	       slurm_read_node(victim->slurm, &node, &err) == 0 && (node.drained || node.down);
}

/* Slurm takes no notice for a job that has ended. */
static void write_to_output(const struct victim *victim, const struct hit_news *news)
{
	const struct job *job = &victim->record->job;
	struct error err;

	if (victim->batch.output[0] &&
	    job_output_append(victim->batch.output, job->uid, job_words_hit(news).text, &err) < 0)
		log_notice("job %lld: cannot write to its output file: %s", (long long)job->id,
			   err.text);
}

static void remark_in_accounting(const struct victim *victim, const struct incident *hit)
{
	const struct job_record *record = victim->record;
	struct error err;

	if (victim->slurm->config->job_comment && hit->blame == BLAME_HARDWARE &&
	    !job_words_names_fault_on(victim->leader.comment, record->node) &&
	    slurm_add_late_comment(victim->slurm, &victim->leader, fault_remark(record, hit).text,
				   &err) < 0)
		log_notice("job %lld: its AdminComment was not updated: %s",
			   (long long)record->job.id, err.text);
}

void job_hits_attend_ended(const struct slurm *slurm, const struct job_record *record,
			   struct job_ending ending, struct outcome *outcome)
{
	const struct faults *faults = &outcome->state.faults;
	const struct incident *hit = hit_find(record, faults);
	const struct incident *news = hit_find_unreported(record, faults);
	const struct incident *corruption = ending.exited_with_zero && !record->warned_of_corruption
						    ? hit_find_corruption(record)
						    : NULL;
	struct victim victim = { slurm, record };
	struct error err;

	if (slurm->config->mode == MODE_OBSERVE || !(hit || corruption))
		return;
	TEXT_FORMAT(victim.own.address, "%lld", (long long)record->job.id);

	const struct incident *lead = news ? news : hit;
	/* A wedge has a line of its own. */
	const bool untold = lead && !lead->wedged_runs && !hit_was_explained(record, lead) &&
			    !hit_was_announced(record, lead);
	const bool needs_batch = untold || corruption || awaits_response(record);
	const bool listed =
		victim_read(&victim, &err) == 0 &&
		(!needs_batch || slurm_read_batch(slurm, &victim.leader, &victim.batch, &err) == 0);

	if (news)
		victim_add_event(&victim, news, "job_hit", "was hit on", &outcome->events);
	if (!listed) {
		log_error("job %lld was hit, and cannot be notified: %s", (long long)record->job.id,
			  err.text);
		return;
	}

	const bool responds = hit && has_failed_of_hit(&victim, ending);
	const enum obstacle obstacle = victim_obstacle(&victim);
	const struct hit_news line = {
		.record = record,
		.hit = corruption ? corruption : (untold ? lead : NULL),
		.corrupts = corruption != NULL,
		.sequel = responds ? job_words_sequel(&record->job.response, obstacle)
				   : (struct note){ "" },
	};

	if (line.hit || responds)
		write_to_output(&victim, &line);
	if (responds && !obstacle && victim_respond(&victim, hit, &outcome->events))
		return;
	if (victim_is_same_try(&victim) && !ending.restarts_anyway)
		remark_in_accounting(&victim, lead ? lead : corruption);
}
