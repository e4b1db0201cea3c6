#include "enforce/wedge.h"

#include <string.h>
#include <time.h>

#include "base/log.h"
#include "base/text.h"
#include "cluster/waiting_jobs.h"
#include "enforce/job_output.h"
#include "policy/policy.h"
#include "report/job_words.h"

struct search {
	const struct config *config;
	const struct finding *fault;
	LIST_OF(struct job_run); /* each on a node of its own */
};

static void take_node(void *context, const char *name, const struct slurm_node *node)
{
	struct search *search = context;

	if (!node->drained || strcmp(name, search->config->node) == 0 ||
	    node->reason_time <= time(NULL) - search->config->wedge_window_s)
		return;

	const struct reason_parts reason = reason_parse(node->reason);
	const struct job_run run = reason.marks.during;

	if (!run.id || run.uid != search->fault->during.uid ||
	    strcmp(reason_message(&reason), search->fault->message) != 0)
		return;
	LIST_EACH (known, search)
		if (job_run_same(*known, run))
			return;
	*LIST_APPEND(search) = run;
}

static bool is_news(const struct finding *fault, const struct outcome *outcome)
{
	LIST_EACH (finding, &outcome->findings)
		if (finding->status == STATUS_FAIL && job_run_same(finding->during, fault->during))
			return true;
	return false;
}

static const struct finding *find_suspect(const struct state *state, const struct config *config,
					  const struct job *job, const struct outcome *outcome)
{
	LIST_EACH (fault, &state->faults)
		if (policy_may_be_wedge(&fault->finding, config) &&
		    (is_news(&fault->finding, outcome) ||
		     (job && job_run_same(job_run_of(job), fault->finding.during))))
			return &fault->finding;
	return NULL;
}

void wedge_recognise(const struct slurm *slurm, const struct state *state, const struct job *job,
		     struct outcome *outcome)
{
	const struct config *config = slurm->config;
	struct search search = { config, find_suspect(state, config, job, outcome) };
	struct error err;

	if (!search.fault || config->mode != MODE_ENFORCE)
		return;
	*LIST_APPEND(&search) = search.fault->during;
	if (slurm_each_node(slurm, take_node, &search, &err) < 0)
		log_error("cannot tell whether job %lld has wedged GPUs elsewhere: %s",
			  (long long)search.fault->during.id, err.text);
	else if ((int64_t)search.count >= config->wedge_limit)
		outcome->wedge = (struct wedge){ *search.fault, (int64_t)search.count };
	LIST_FREE(&search);
}

static void remark_on_held(const struct slurm *slurm, const struct held_jobs *held,
			   const struct wedge *wedge)
{
	struct note why;
	struct error err;

	TEXT_FORMAT(why.text,
		    "%lld of your runs ended in %.70s; 'scontrol release' lets this job start",
		    (long long)wedge->runs, wedge->fault.message);
	LIST_EACH (job, &held->first)
		if (slurm_add_comment(
			    slurm, job,
			    job_words_remark(REMARK_HELD, 0, slurm->config->node, why.text).text,
			    &err) < 0)
			log_notice("job %s: its AdminComment was not updated: %s", job->address,
				   err.text);
}

/* Its last step has ended, so nothing else can reach its output. */
static void write_to_output(const struct slurm *slurm, const struct job *job,
			    const struct wedge *wedge)
{
	struct slurm_job listed;
	struct slurm_batch batch;
	struct note line;
	struct error err;

	TEXT_FORMAT(
		line.text,
		"gpu-nhc: your waiting GPU jobs are held, as %lld of your runs, each on a "
		"different node, ended in %s. Fix the program, then run 'scontrol release JOB'.",
		(long long)wedge->runs, wedge->fault.message);
	if (slurm_read_leader(slurm, job->id, &listed, &err) < 0 ||
	    slurm_read_batch(slurm, &listed, &batch, &err) < 0 ||
	    (batch.output[0] && job_output_append(batch.output, job->uid, line.text, &err) < 0))
		log_notice("job %lld: cannot write to its output file: %s", (long long)job->id,
			   err.text);
}

void wedge_stop_user(const struct slurm *slurm, const struct job *job, struct outcome *outcome)
{
	const struct wedge *wedge = &outcome->wedge;
	const struct job_run *run = &wedge->fault.during;
	struct held_jobs held;
	struct error err;

	if (!wedge->runs)
		return;
	if (slurm_hold_gpu_jobs(slurm, run->uid, &held, &err) < 0)
		log_error("cannot hold every waiting job of uid %lld: %s", (long long)run->uid,
			  err.text);
	if (held.count || is_news(&wedge->fault, outcome)) {
		struct event *event = events_add(
			&outcome->events, "hold_jobs",
			"held %zu waiting GPU job%s of uid %lld, whose program is the "
			"likely cause: %lld of its runs, each on a different node, ended in %s, "
			"the last being job %lld on %s; 'scontrol release JOB' releases them",
			held.count, held.count == 1 ? "" : "s", (long long)run->uid,
			(long long)wedge->runs, wedge->fault.message, (long long)run->id,
			slurm->config->node);

		event_name_finding(event, &wedge->fault);
		log_error("%s", event->text);
	}
	if (job && job->stage == JOB_ENDED && job_run_same(job_run_of(job), *run))
		write_to_output(slurm, job, wedge);
	if (slurm->config->job_comment)
		remark_on_held(slurm, &held, wedge);
	LIST_FREE(&held.first);
}
