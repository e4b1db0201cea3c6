#include <string.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "report/explanation_report.h"
#include "report/public_json.h"

/* A longer list stays one name. */
#define MOST_HOSTS_OF_BLOCK 4096

static void set_number(json_t *object, const char *key, struct fact number)
{
	if (fact_measured(number))
		json_object_set_new(object, key, json_integer(number.value));
}

static json_t *with_sender(json_t *object, const struct sender *sender)
{
	set_number(object, "rank", sender->rank);
	set_number(object, "task", sender->task);
	set_number(object, "local_rank", sender->device);
	public_set_text(object, "node", sender->host);
	return object;
}

static json_t *job_to_json(const struct job_verdict *verdict)
{
	const struct job_error *error = verdict->first;
	struct note file;

	TEXT_COPY(file.text, error->position.file);

	json_t *job = must_allocate(
		json_pack("{ss ss ss ss sI sI sI}", "cause", job_cause_names[error->meaning->cause],
			  "advice", error->meaning->advice, "quote", error->quote, "file",
			  file.text, "line", (json_int_t)error->position.line, "also_failed",
			  (json_int_t)verdict->also_failed, "waited", (json_int_t)verdict->waited));

	if (verdict->placed_by_launcher)
		json_object_set_new(job, "placed_by_launcher", json_true());
	if (verdict->silent)
		json_object_set_new(
			job, "silent",
			with_sender(json_pack("{sI}", "count", (json_int_t)verdict->silent),
				    &verdict->first_silent));
	return with_sender(job, &verdict->sender);
}

static int status_of(const json_t *name)
{
	return json_is_string(name) ? text_index(status_names, json_string_value(name)) : -1;
}

static void keep_worse(json_t *checks, const char *check, json_t *status)
{
	if (!json_object_get(checks, check) ||
	    status_of(status) > status_of(json_object_get(checks, check)))
		json_object_set(checks, check, status);
}

struct merger {
	json_t *whole;
	json_t *part;
	bool is_only;
};

/* Each entry of a host's lists goes into the whole's, under the host's name. */
static bool merge_host(void *context, const char *host)
{
	struct merger *merger = context;

	for (void *at = json_object_iter(merger->part); at;
	     at = json_object_iter_next(merger->part, at)) {
		const char *key = json_object_iter_key(at);
		json_t *value = json_object_iter_value(at);

		if (!json_is_array(value) && merger->is_only)
			json_object_set(merger->whole, key, value);
		for (size_t i = 0; i < json_array_size(value); i++) {
			json_t *entry = json_array_get(value, i);

			if (json_is_string(entry) && host && !merger->is_only)
				entry = json_sprintf("%s: %s", host, json_string_value(entry));
			else
				entry = json_copy(entry);
			public_set_text(entry, "node", json_is_object(entry) ? host : NULL);
			codec_append(merger->whole, key, entry);
		}
	}
	if (host)
		codec_append(merger->whole, "nodes",
			     json_pack("{ss sO}", "node", host, "status",
				       json_object_get(merger->part, "status")));
	return true;
}

static bool count_host(void *count, const char *host UNUSED)
{
	return ++*(size_t *)count <= MOST_HOSTS_OF_BLOCK;
}

static void merge_node(struct merger *merger, const struct saved_node *node, struct report about)
{
	size_t hosts = 0;
	const bool is_list = node->from_label && strpbrk(node->name, "[,") &&
			     hostlist_each(node->name, count_host, &hosts);

	about.facts = &node->facts;
	about.findings = &node->findings;
	about.node = about.node || is_list ? about.node : node->name;
	merger->part = report_to_json(&about);

	json_t *checks = json_object_get(merger->part, "checks");

	for (void *at = json_object_iter(checks); at; at = json_object_iter_next(checks, at))
		keep_worse(json_object_get(merger->whole, "checks"), json_object_iter_key(at),
			   json_object_iter_value(at));
	if (is_list)
		hostlist_each(node->name, merge_host, merger);
	else
		merge_host(merger, node->name);
	json_decref(merger->part);
}

static json_t *worst_first(const json_t *findings)
{
	json_t *sorted = json_array();

	for (int status = STATUS_FAIL; status > STATUS_OK; status--)
		for (size_t i = 0; i < json_array_size(findings); i++)
			if (status_of(json_object_get(json_array_get(findings, i), "status")) ==
			    status)
				json_array_append(sorted, json_array_get(findings, i));
	return sorted;
}

json_t *explanation_to_json(const struct explanation *explanation, struct report about)
{
	const struct coverage *coverage = &explanation->coverage;
	json_t *whole = must_allocate(json_pack("{si ss s[] s[] s{}}", "schema", 1, "status", "",
						"findings", "gpus", "checks"));
	struct merger merger = { whole, .is_only = explanation->nodes.count == 1 };

	LIST_EACH (node, &explanation->nodes)
		merge_node(&merger, *node, about);
	LIST_EACH (finding, &explanation->findings) {
		json_t *object = report_finding_to_json(finding);

		if (strcmp(finding->check, JOB_LOG_CHECK) == 0)
			public_set_text(object, "node", explanation->verdict.sender.host);
		keep_worse(json_object_get(whole, "checks"), finding->check,
			   json_object_get(object, "status"));
		codec_append(whole, "findings", object);
	}
	json_object_set_new(whole, "findings", worst_first(json_object_get(whole, "findings")));
	public_set_text(whole, "status", status_names[explanation_status(explanation)]);
	if (explanation->verdict.first)
		json_object_set_new(whole, "job", job_to_json(&explanation->verdict));
	json_object_set_new(whole, "input",
			    json_pack("{sI sI}", "lines", (json_int_t)coverage->lines,
				      "unread_lines", (json_int_t)coverage->unread));
	if (coverage->unread)
		codec_append(whole, "notes", json_string(coverage_describe(coverage).text));
	return whole;
}
