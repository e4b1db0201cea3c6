#include "enforce/job_hooks.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/proc_stat.h"
#include "base/text.h"
#include "cluster/expedite.h"
#include "cluster/job.h"
#include "enforce/job_hits.h"
#include "enforce/journal.h"
#include "enforce/wedge.h"
#include "load/runner.h"
#include "policy/blame.h"
#include "policy/hit.h"
#include "read/readers.h"
#include "report/job_words.h"
#include "state/job_store.h"
#include "state/probe_lock.h"
#include "state/store.h"

/* A step's end waits for these, and Slurm takes a step that is slow to end for unkillable. */
#define LONGEST_LOOK_MS 10000
#define STEP_SLURM_MS 4000
/* For the two calls that decide on an expedited requeue. */
#define RESTART_MS 12000
/* An epilog tells its job within the first, and leaves the rest of its time for the admin's news.
 */
#define TELLING_MS 15000
#define TELLING_ENDS_AFTER_MS 50000

struct look {
	const struct setup *setup;
	const struct job *job;
	const struct outcome *outcome;
	struct incident lead; /* of a failed task; its count is 0 if there is none */
	bool lead_is_known;   /* the user heard of it while the job ran */
};

static struct evidence evidence_of(const struct look *look)
{
	return survey_evidence(&look->outcome->survey, look->setup, &look->outcome->state);
}

static bool is_of_this_boot(const struct job_record *record, const struct sysroot *root)
{
	struct host host = { .boot_id = "" };

	read_host(root, &host);
	return record->started && strcmp(record->boot_id, host.boot_id) == 0;
}

static void open_record(struct job_record *record, const struct look *look, enum moment when)
{
	const struct survey *survey = &look->outcome->survey;
	struct host host = { .boot_id = "" };

	read_host(&look->setup->root, &host);
	*record = (struct job_record){ .job = *look->job, .devices = survey->job_devices };
	TEXT_COPY(record->node, look->setup->config.node);
	TEXT_COPY(record->boot_id, host.boot_id);
	record->start_uptime_s = host.uptime_s;
	record->log_mark = survey->facts.host.log_next;

	const struct evidence evidence = evidence_of(look);

	blame_take_stock(record, &evidence, &look->outcome->findings, when);
	LIST_EACH (note, &survey->facts.notes)
		notes_add(&record->notes, note->text);
}

static void assign_blame(struct job_record *record, const struct look *look)
{
	const struct evidence evidence = evidence_of(look);

	blame_assign(record, &evidence, &look->outcome->findings, &look->outcome->survey.job_log);
	blame_wedge(record, &look->outcome->wedge);
}

static bool check(struct setup *setup, const struct run *run, struct outcome *outcome)
{
	struct error err;
	const int rc = run->job->level == LEVEL_OFF ? config_require_state_dir(&setup->config, &err)
						    : enforce_run(setup, run, outcome, &err);

	if (rc < 0)
		log_error("job %lld is NOT CHECKED: %s", (long long)run->job->id, err.text);
	return rc == 0;
}

static void log_unsaved(int64_t id, const struct error *err)
{
	log_error("job %lld: cannot save its record: %s", (long long)id, err->text);
}

void hook_make_way(const char *state_dir, int64_t id)
{
	const struct deadline began = deadline_in(0);

	if (probe_lock_evict(state_dir, id, LOAD_GRACE_MS))
		log_notice("job %lld: stopped a load test for it in %lld ms", (long long)id,
			   (long long)(deadline_in(0).at_ms - began.at_ms));
}

void hook_prolog(struct setup *setup, struct run run, const char *sluid, struct outcome *outcome)
{
	struct job job = *run.job;
	struct job_record record;
	struct error err;

	job.stage = JOB_STARTING;
	job.start_ticks = fact_of(process_start_time(getpid()));
	run.job = &job;
	hook_make_way(setup->config.state_dir, job.id);
	if (!check(setup, &run, outcome))
		return;
	open_record(&record, &(struct look){ setup, &job, outcome }, MOMENT_START);
	TEXT_COPY(record.sluid, sluid ? sluid : "");
	record.started = time(NULL);
	record.refused = outcome->fail_prolog;
	if (job_store_start(setup->config.state_dir, &record, outcome->notice.text, &err) < 0)
		log_unsaved(job.id, &err);
	job_record_free(&record);
}

static void end_record(struct job_record *record, void *context)
{
	const struct look *look = context;

	if (!record->started || record->job.uid != look->job->uid) {
		job_record_free(record);
		open_record(record, look, MOMENT_END);
		notes_add(&record->notes,
			  "no prolog left a record, so no fault is attributed to the job");
	} else if (!fact_measured(look->job->start_ticks)) {
		notes_add(&record->notes, "the node rebooted before the job's epilog");
	} else if (record->job.level != LEVEL_OFF) {
		assign_blame(record, look);
	}
	record->ended = time(NULL);
}

static void log_incidents(const struct job_record *record)
{
	LIST_EACH (incident, &record->incidents) {
		const struct finding *finding = &incident->finding;

		if (incident->blame != BLAME_UNCLEAR)
			log_notice("job %lld: %s fault during the job: %s",
				   (long long)record->job.id, blame_names[incident->blame],
				   reason_describe(finding).text);
		else if (finding->status == STATUS_WARN &&
			 strcmp(finding->check, LEFTOVERS_CHECK) == 0)
			log_notice("job %lld: warn %s: %s", (long long)record->job.id,
				   finding->check, reason_describe(finding).text);
	}
}

static const struct incident *find_ruin(const struct job_record *record)
{
	LIST_EACH (incident, &record->incidents)
		if (incident->when == MOMENT_DURING && incident->blame == BLAME_HARDWARE &&
		    incident->lethal)
			return incident;
	return NULL;
}

/* Slurm holds a failed job of --requeue=expedite unless one of its epilogs fails. For that it
 * drains the node with "Epilog error", except when the node is drained already. */
static bool calls_for_restart(const struct setup *setup, const struct job_record *record)
{
	const struct slurm slurm = { &setup->catalog, &setup->config, deadline_in(RESTART_MS) };
	const struct incident *ruin = find_ruin(record);
	struct slurm_node node = { .known = false };
	struct error err;

	/* A release that gives no SLUID has no such jobs, and is spared the call. */
	if (!ruin || !record->sluid[0] || setup->config.mode != MODE_ENFORCE ||
	    !slurm_job_awaits_expediting(&slurm, record->job.id))
		return false;
	if (slurm_read_node(&slurm, &node, &err) < 0 || !node.drained) {
		log_notice("job %lld is not restarted, as %s is not known to be drained",
			   (long long)record->job.id, record->node);
		return false;
	}
	log_notice("job %lld: the epilog fails, so that Slurm restarts it away from %s: %s",
		   (long long)record->job.id, record->node, reason_describe(&ruin->finding).text);
	return true;
}

bool hook_epilog(struct setup *setup, struct run run, struct outcome *outcome)
{
	const struct config *config = &setup->config;
	struct job job = *run.job;
	const struct deadline telling_ends = deadline_in(TELLING_ENDS_AFTER_MS);
	struct job_ending ending = { .exited_with_zero = job.exited_with_zero };
	struct job_record at_start;
	struct job_record record = { .refused = false };
	struct error err;

	job_store_read(config->state_dir, SHELF_RUNNING, job.id, &at_start, &err);
	if (is_of_this_boot(&at_start, &setup->root) && at_start.job.uid == job.uid) {
		job = at_start.job;
		run.record = &at_start;
	}
	job.stage = JOB_ENDED;
	run.job = &job;
	if (check(setup, &run, outcome)) {
		if (job_store_update(config->state_dir, job.id, &record, end_record,
				     &(struct look){ setup, &job, outcome }, &err) < 0)
			log_unsaved(job.id, &err);
		log_incidents(&record);
		ending.restarts_anyway = calls_for_restart(setup, &record);
		job_hits_attend_ended(&(struct slurm){ &setup->catalog, config,
						       deadline_within(telling_ends, TELLING_MS) },
				      &record, ending, outcome);
		journal_publish(setup, &job, outcome);
		job_store_prune(config->state_dir, config->job_keep_s);
	}
	job_record_free(&record);
	job_record_free(&at_start);
	return ending.restarts_anyway;
}

/* Those since the last try that ran, which has told of any before it. */
static void tell_moves(const struct setup *setup, int64_t id, user_teller *tell)
{
	const struct slurm slurm = { &setup->catalog, &setup->config, deadline_in(STEP_SLURM_MS) };
	struct slurm_job job;
	struct note line;
	struct error err;

	if (slurm_read_job_by_id(&slurm, id, &job, &err) < 0) {
		log_error("job %lld: cannot read why it was restarted: %s", (long long)id,
			  err.text);
		return;
	}

	int64_t first = job.restarts.value;

	while (first > 0 && job_words_moved(job.comment, first - 1, &line))
		first--;
	for (; first < job.restarts.value && job_words_moved(job.comment, first, &line); first++)
		tell(line.text);
}

void hook_step_start(const struct setup *setup, int64_t id, bool restarted, user_teller *tell)
{
	struct note notice;

	if (restarted && setup->config.job_comment)
		tell_moves(setup, id, tell);
	if (job_store_take_notice(setup->config.state_dir, id, &notice))
		tell(notice.text);
}

static void look_at(const struct setup *setup, const struct job_record *record,
		    enum job_stage stage, struct outcome *outcome)
{
	struct job job = record->job;
	const struct deadline deadline =
		deadline_within(deadline_in(LONGEST_LOOK_MS), setup->config.hook_deadline_s * 1000);

	job.stage = stage;
	enforce_inspect(
		setup,
		(struct survey_request){ .job = &job, .record = record, .deadline = deadline },
		outcome);
}

static void explain_failure(struct job_record *record, void *context)
{
	struct look *look = context;

	if (!record->started)
		return;
	assign_blame(record, look);

	const struct incident *lead = blame_explain_failure(record);

	if (lead) {
		look->lead = *lead;
		look->lead_is_known = hit_was_announced(record, lead);
	}
	/* The rest are its symptoms, or matter less. */
	LIST_EACH (incident, &record->incidents)
		incident->told = incident->count;
}

static void remark_fault(struct setup *setup, const struct job_record *record,
			 const struct incident *lead)
{
	const struct slurm slurm = { &setup->catalog, &setup->config, deadline_in(STEP_SLURM_MS) };
	const struct reason remark = job_words_remark(REMARK_FAULT, 0, record->node,
						      reason_describe(&lead->finding).text);
	struct slurm_job job;
	struct error err;

	setup->catalog.granted[TIER_CONTROL] = true;
	if (slurm_read_leader(&slurm, record->job.id, &job, &err) < 0 ||
	    slurm_add_comment(&slurm, &job, remark.text, &err) < 0)
		log_notice("job %lld: its AdminComment was not updated: %s",
			   (long long)record->job.id, err.text);
}

static void report_failure(struct setup *setup, const struct job_record *record,
			   const struct incident *lead, user_teller *tell)
{
	const struct note line = job_words_failure(record, lead);
	const bool observing = setup->config.mode == MODE_OBSERVE;

	log_notice("job %lld: a task failed, and its user %s notified: %s",
		   (long long)record->job.id, observing ? "would, in enforce mode, be" : "is",
		   line.text);
	if (observing)
		return;
	tell(line.text);
	if (lead->blame == BLAME_HARDWARE && setup->config.job_comment)
		remark_fault(setup, record, lead);
}

/* The job may go on, or hang, so this cannot be left to its epilog. */
static void enforce_hit(struct setup *setup, const struct job_record *record,
			struct outcome *inspected)
{
	struct job job = record->job;
	struct outcome outcome;

	job.stage = JOB_FAILING;
	check(setup, &(struct run){ .job = &job, .record = record, .inspected = inspected },
	      &outcome);
	outcome_free(&outcome);
}

void hook_task_failed(struct setup *setup, int64_t id, user_teller *tell)
{
	const char *state_dir = setup->config.state_dir;
	struct outcome outcome = { .fail_prolog = false };
	struct look look = { .setup = setup, .outcome = &outcome };
	struct job_record record;
	struct error err;

	if (job_store_read(state_dir, SHELF_RUNNING, id, &record, &err) == 0 &&
	    record.job.level != LEVEL_OFF && is_of_this_boot(&record, &setup->root)) {
		look_at(setup, &record, JOB_FAILING, &outcome);
		wedge_recognise(&(struct slurm){ &setup->catalog, &setup->config,
						 deadline_in(STEP_SLURM_MS) },
				&outcome.state, &record.job, &outcome);
		job_record_free(&record);
		if (job_store_update(state_dir, id, &record, explain_failure, &look, &err) < 0)
			log_unsaved(id, &err);
	}
	if (look.lead.count && !look.lead_is_known)
		report_failure(setup, &record, &look.lead, tell);
	store_add_stuck(state_dir, &outcome.state.stuck);
	if (setup->config.mode == MODE_ENFORCE &&
	    hit_find_unreported(&record, &outcome.state.faults))
		enforce_hit(setup, &record, &outcome);
	job_record_free(&record);
	outcome_free(&outcome);
}

void job_watch(const struct setup *setup, struct job_record *record, struct outcome *outcome)
{
	*outcome = (struct outcome){ .fail_prolog = false };
	if (record->ended || record->job.level == LEVEL_OFF ||
	    !is_of_this_boot(record, &setup->root))
		return;
	look_at(setup, record, JOB_WATCHED, outcome);
	assign_blame(record, &(struct look){ .setup = setup, .outcome = outcome });
	LIST_EACH (note, &outcome->survey.facts.notes)
		notes_add(&record->notes, note->text);
}
