/* gpu-nhc job: gathers what the node, the job itself and Slurm know of a job. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cluster/job.h"
#include "command.h"
#include "enforce/job_hooks.h"
#include "report/job_activity.h"
#include "report/job_json.h"
#include "report/job_words.h"
#include "state/job_store.h"

#define SLURM_MS 60000
#define DIGITS "0123456789"

/* "12", or "10_2" and "10+1" for a part of an array or of a heterogeneous job. */
static bool names_a_job(const char *name)
{
	const size_t first = strspn(name, DIGITS);
	const char *second = name + first + (name[first] == '_' || name[first] == '+');
	const size_t length = strspn(second, DIGITS);

	return first && first <= 10 && name[0] != '0' && length <= 10 && !second[length] &&
	       (length || !name[first]);
}

static int read_record(const char *state_dir, int64_t id, struct job_record *record,
		       struct error *err)
{
	if (job_store_read(state_dir, SHELF_RUNNING, id, record, err) == 0)
		return 0;
	return err->code == ENOENT ? job_store_read(state_dir, SHELF_ENDED, id, record, err) : -1;
}

static int add_this_node(json_t *document, const struct setup *setup, int64_t id, struct error *err)
{
	struct job_record record = { .refused = false };
	struct outcome outcome;

	if (!setup->config.state_dir[0] ||
	    read_record(setup->config.state_dir, id, &record, err) < 0) {
		const int code = setup->config.state_dir[0] ? err->code : ENOENT;

		if (code == ENOENT)
			error_set(err, "%s has no record of job %lld", setup->config.node,
				  (long long)id);
		if (code == EACCES)
			error_set(err,
				  "the record of job %lld is another user's, or lies on a file "
				  "system without ACLs",
				  (long long)id);
		err->code = code;
		return -1;
	}
	job_watch(setup, &record, &outcome);
	job_json_add(document, &record, &outcome.survey.facts);
	outcome_free(&outcome);
	job_record_free(&record);
	return 0;
}

/* A short line for each item, as srun mixes its tasks' output by lines. The exit status is always
 * 0, as any other would count against the job. */
static int report_as_step(const struct setup *setup, int64_t id)
{
	json_t *document = must_allocate(json_object());
	struct error err;

	if (add_this_node(document, setup, id, &err) < 0)
		job_json_add_note(document, setup->config.node, err.text);
	for (const char *const *list = job_json_lists; *list; list++) {
		json_t *items = json_object_get(document, *list);

		for (size_t i = 0; i < json_array_size(items); i++) {
			json_t *line = json_pack("{sO}", *list, json_array_get(items, i));

			json_dumpf(line, stdout, JSON_COMPACT);
			putchar('\n');
			fflush(stdout);
			json_decref(line);
		}
	}
	json_decref(document);
	return EXIT_HEALTHY;
}

static void take_step_line(void *document, char *text)
{
	json_t *line = json_loads(text, 0, NULL);

	for (const char *const *list = job_json_lists; *list; list++)
		if (json_is_object(json_object_get(line, *list)))
			codec_append(document, *list, json_incref(json_object_get(line, *list)));
	/* Such as a notice that this step was the first to get. */
	if (!line && text_after(text, "gpu-nhc: "))
		job_json_add_note(document, NULL, text_after(text, "gpu-nhc: "));
	json_decref(line);
}

/* From a step of the job, as this shell may be on another machine or kept from the job's GPUs. */
static void add_live_view(json_t *document, const struct slurm *slurm, const struct slurm_job *job,
			  const char *config_file)
{
	struct self self;
	struct error err;

	if (self_locate(&self, config_file, &err) < 0 ||
	    slurm_look_into_job(slurm, job, self.program, config_file ? self.config : NULL,
				take_step_line, document, &err) < 0) {
		error_prefix(&err, "cannot look into the running job");
		job_json_add_note(document, NULL, err.text);
	}
}

/* Our remarks go to the first component of a heterogeneous job; and, once a job has ended, to the
 * accounting alone. */
static void complete_comment(const struct slurm *slurm, struct slurm_job *job)
{
	struct slurm_job other = *job;
	struct error ignored;

	if (slurm_job_is_heterogeneous(job) &&
	    slurm_read_leader(slurm, job->id, &other, &ignored) == 0 && other.comment[0])
		TEXT_FORMAT(job->comment, "%s", other.comment);
	if (text_has_word("PENDING CONFIGURING RUNNING SUSPENDED", " ", job->state))
		return;

	const struct slurm_job leader = other;

	if (slurm_recall_job(slurm, leader.address, &other, &ignored) == 0 &&
	    other.uid == job->uid && strlen(other.comment) > strlen(job->comment))
		TEXT_FORMAT(job->comment, "%s", other.comment);
}

static int ask_slurm(const struct slurm *slurm, const char *name, struct slurm_job *job,
		     struct error *err)
{
	struct error of_accounting;

	if (!slurm_is_configured(slurm->config))
		return error_set(err, "slurm.conf was not found");
	if (slurm_read_job(slurm, name, job, err) == 0) {
		complete_comment(slurm, job);
		return 0;
	}
	if (err->code != ESRCH)
		return -1;
	if (slurm_recall_job(slurm, name, job, &of_accounting) == 0)
		return 0;
	TEXT_APPEND(err->text, "; %s", of_accounting.text);
	return -1;
}

static json_t *slurm_to_json(const struct slurm_job *job)
{
	json_t *object = must_allocate(
		json_pack("{ss ss ss* ss* s[]}", "name", job->address, "state", job->state, "nodes",
			  job->nodes[0] ? job->nodes : NULL, "resources",
			  job->resources[0] ? job->resources : NULL, "remarks"));
	struct note remark;

	if (fact_measured(job->restarts))
		json_object_set_new(object, "restarts", json_integer(job->restarts.value));
	for (const char *at = job->comment; (at = job_words_next_remark(at, &remark));)
		codec_append(object, "remarks", json_string(remark.text));
	return object;
}

/* A node's record of an earlier try says nothing of this one. */
static int64_t count_checked(const json_t *records, const struct slurm_job *job)
{
	int64_t checked = 0;

	for (size_t i = 0; i < json_array_size(records); i++) {
		const json_t *record = json_array_get(records, i);
		const char *level = json_string_value(json_object_get(record, "gpu_check"));

		checked += level && strcmp(level, check_level_names[LEVEL_OFF]) != 0 &&
			   json_integer_value(json_object_get(record, "restarts")) >=
				   job->restarts.value;
	}
	return checked;
}

/* `ok` is said only if every node's record was seen. `job` is all zeroes if Slurm does not list it.
 */
static enum status judge_coverage(json_t *document, const struct slurm_job *job)
{
	const json_t *records = json_object_get(document, "records");
	const int64_t checked = count_checked(records, job);
	const bool has_peers =
		json_is_true(json_object_get(json_array_get(records, 0), "multi_node"));
	struct note why;

	if (checked && checked >= job->node_count && (job->node_count || !has_peers))
		return STATUS_OK;
	if (!json_array_size(records))
		return STATUS_UNKNOWN;
	if (checked)
		TEXT_FORMAT(why.text,
			    "the job has more nodes than the %lld seen here, and each keeps its "
			    "own record",
			    (long long)checked);
	else
		TEXT_FORMAT(why.text, "this node has no record of a checked last try of the job");
	job_json_add_note(document, NULL, why.text);
	return STATUS_UNKNOWN;
}

static enum status judge(json_t *document, const struct slurm_job *job)
{
	const json_t *findings = json_object_get(document, "findings");
	int worst = (int)judge_coverage(document, job);

	for (size_t i = 0; i < json_array_size(findings); i++) {
		const char *name =
			json_string_value(json_object_get(json_array_get(findings, i), "status"));

		if (name && text_index(status_names, name) > worst)
			worst = text_index(status_names, name);
	}
	return job_words_ends_in_fault(job->comment) ? STATUS_FAIL : (enum status)worst;
}

/* On a job's only node, root reads more than a step of the job could. */
static bool needs_step(const struct setup *setup, const struct slurm_job *job)
{
	const bool sees_all = job->node_count == 1 && strcmp(job->nodes, setup->config.node) == 0;

	return strcmp(job->state, "RUNNING") == 0 &&
	       (job->uid == geteuid() || (geteuid() == 0 && !sees_all));
}

static int gather(json_t *document, const struct setup *setup, const char *name,
		  const char *config_file, struct slurm_job *job, struct error *err)
{
	const struct slurm slurm = { &setup->catalog, &setup->config, deadline_in(SLURM_MS) };
	struct error of_slurm;
	const bool listed = ask_slurm(&slurm, name, job, &of_slurm) == 0;

	if (!listed && !text_to_integer(name, &job->id))
		return error_set(err, "%s", of_slurm.text);
	json_object_set_new(document, "job", json_integer(job->id));
	if (listed)
		json_object_set_new(document, "slurm", slurm_to_json(job));
	if (listed && needs_step(setup, job))
		add_live_view(document, &slurm, job, config_file);
	if (slurm_job_is_heterogeneous(job))
		job_json_add_note(
			document, NULL,
			"this is one component of a heterogeneous job; ask for each, as in 1234+1");
	if (!json_array_size(json_object_get(document, "records")) &&
	    add_this_node(document, setup, job->id, err) < 0) {
		if (err->code != ENOENT)
			return -1;
		TEXT_APPEND(err->text, "; %s",
			    listed ? "each of the job's own nodes keeps one" : of_slurm.text);
		if (!listed)
			return -1;
		job_json_add_note(document, NULL, err->text);
	} else if (!listed && of_slurm.code != ESRCH) {
		error_prefix(&of_slurm, "cannot ask Slurm");
		job_json_add_note(document, NULL, of_slurm.text);
	}
	job_activity_mark(json_object_get(document, "gpus"));
	return 0;
}

int command_job(struct setup *setup, const struct invocation *invocation)
{
	const char *name =
		invocation->operands[0] ? invocation->operands[0] : getenv("SLURM_JOB_ID");
	struct slurm_job job = { .id = 0 };
	struct error err;

	if (!name) {
		log_error("job needs a job's id, except inside a job; try 'gpu-nhc job --help'");
		return EXIT_USAGE;
	}
	if (!names_a_job(name)) {
		log_error("'%.40s' is not a job's id, like 1234 or 1234_5", name);
		return EXIT_USAGE;
	}
	if (invocation->step)
		return report_as_step(setup, strtoll(name, NULL, 10));

	json_t *document = must_allocate(json_pack("{si sn sn}", "schema", 1, "job", "status"));

	for (const char *const *list = job_json_lists; *list; list++)
		json_object_set_new(document, *list, json_array());
	if (gather(document, setup, name, invocation->overrides.file, &job, &err) < 0) {
		log_error("%s", err.text);
		json_decref(document);
		return EXIT_USAGE;
	}

	const enum status status = judge(document, &job);

	json_object_set_new(document, "status", json_string(status_names[status]));
	if (invocation->json)
		output_json(json_incref(document));
	else
		job_print(document);
	json_decref(document);
	return report_exit_status(status);
}
