#include "enforce/job_response.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "report/job_words.h"

/* For every node that read the AdminComment before our claim to have written its own. */
#define CLAIM_SETTLES_MS 400
#define CLAIM_SLOWNESS_FACTOR 3

int victim_read(struct victim *victim, struct error *err)
{
	if (slurm_read_job_by_id(victim->slurm, victim->record->job.id, &victim->own, err) < 0)
		return -1;
	victim->leader = victim->own;
	return slurm_job_is_heterogeneous(&victim->own)
		       ? slurm_read_leader(victim->slurm, victim->own.id, &victim->leader, err)
		       : 0;
}

bool victim_is_same_try(const struct victim *victim)
{
	const struct job *job = &victim->record->job;

	return victim->own.uid == job->uid && fact_is(victim->own.restarts, job->restarts);
}

enum obstacle victim_obstacle(const struct victim *victim)
{
	const struct slurm_job *leader = &victim->leader;
	/* Where the AdminComment cannot keep the count, every restart may have been a move. */
	const bool counted = victim->slurm->config->job_comment && slurm_job_takes_remarks(leader);

	return hit_obstacle(
		victim->record,
		&(struct job_traits){ .may_requeue = victim->batch.may_requeue,
				      .is_cron = victim->batch.is_cron,
				      .moves = counted ? job_words_count_moves(leader->comment)
						       : victim->record->job.restarts });
}

static void log_unremarked(const struct slurm_job *job, const struct error *err)
{
	log_notice("job %lld: its AdminComment was not updated: %s", (long long)job->id, err->text);
}

/* Another of its nodes may have written since it was read. */
static int read_comment_again(struct victim *victim, struct error *err)
{
	return slurm_read_job_by_id(victim->slurm, victim->leader.id, &victim->leader, err);
}

void victim_remark(struct victim *victim, const char *remark)
{
	struct error err;

	if (victim->slurm->config->job_comment &&
	    (read_comment_again(victim, &err) < 0 ||
	     slurm_add_comment(victim->slurm, &victim->leader, remark, &err) < 0))
		log_unremarked(&victim->leader, &err);
}

void victim_add_event(const struct victim *victim, const struct incident *hit, const char *kind,
		      const char *what, struct events *events)
{
	const struct job_record *record = victim->record;
	struct event *event = events_add(events, kind, "job %s of %s %s %s: %s",
					 victim->own.address, job_words_owner(&record->job).text,
					 what, record->node, reason_describe(&hit->finding).text);

	event->job = fact_of(record->job.id);
	TEXT_COPY(event->user, job_words_owner(&record->job).text);
	event_name_finding(event, &hit->finding);
	log_notice("%s", event->text);
}

/* A signal leaves no trace in Slurm, so the job's nodes agree through its AdminComment: each that
 * sees no claim writes one, waits, and goes on only if its own is then the first. Where that cannot
 * be done, two signals are better than none. */
static bool wins_claim(struct victim *victim)
{
	const struct job_record *record = victim->record;
	const int64_t try = record->job.restarts;
	const struct deadline began = deadline_in(0);
	struct note claimant;
	struct error err;

	if (!record->job.multi_node || !victim->slurm->config->job_comment ||
	    read_comment_again(victim, &err) < 0)
		return true;
	if (job_words_signaller(victim->leader.comment, try, &claimant))
		return strcmp(claimant.text, record->node) == 0;
	if (slurm_add_comment(victim->slurm, &victim->leader,
			      job_words_remark(REMARK_SIGNALLED, try, record->node,
					       record->job.response.signal)
				      .text,
			      &err) < 0)
		return true;

	const int64_t took_ms = deadline_in(0).at_ms - began.at_ms;

	deadline_sleep_until(deadline_within(deadline_share(victim->slurm->deadline, 50),
					     CLAIM_SETTLES_MS + CLAIM_SLOWNESS_FACTOR * took_ms));
	return read_comment_again(victim, &err) < 0 ||
	       !job_words_signaller(victim->leader.comment, try, &claimant) ||
	       strcmp(claimant.text, record->node) == 0;
}

static int requeue(struct victim *victim, const struct incident *hit, struct error *err)
{
	const struct job_record *record = victim->record;

	if (slurm_requeue(victim->slurm, &victim->leader, err) < 0)
		return -1;
	victim_remark(victim, job_words_remark(REMARK_MOVED_RUNNING, record->job.restarts,
					       record->node, reason_describe(&hit->finding).text)
				      .text);
	return 0;
}

bool victim_respond(struct victim *victim, const struct incident *hit, struct events *events)
{
	static const char *const deeds[] = { [RESPONSE_REQUEUE] = "is requeued away from",
					     [RESPONSE_CANCEL] = "is cancelled for a fault on",
					     [RESPONSE_SIGNAL] = "is signalled for a fault on" };
	const struct response *response = &victim->record->job.response;
	const char *kind = response_names[response->kind];
	struct error err = { .code = EALREADY };
	int rc = -1;

	if (response->kind == RESPONSE_REQUEUE)
		rc = requeue(victim, hit, &err);
	else if (response->kind == RESPONSE_CANCEL)
		rc = slurm_cancel_job(victim->slurm, &victim->leader, &err);
	else if (wins_claim(victim))
		rc = slurm_signal(victim->slurm, &victim->leader, response->signal,
				  victim->batch.has_script, &err);
	if (rc == 0)
		victim_add_event(victim, hit, kind, deeds[response->kind], events);
	else if (err.code != EALREADY)
		log_error("job %lld: cannot %s it: %s", (long long)victim->own.id, kind, err.text);
	return rc == 0 || err.code == EALREADY || err.code == EPERM;
}
