/* The record has a part of the keys of `status --json`, so that one reader takes both. */
#include "enforce/node_record.h"

#include <string.h>

#include "base/duration.h"
#include "base/log.h"
#include "base/text.h"
#include "cluster/extra.h"
#include "enforce/standing.h"
#include "policy/policy.h"

#define MOST_JOBS 4

/* A symptom of a bad switch is shown as that switch. */
static bool is_shown(const struct faults *faults, const struct fault *fault)
{
	LIST_EACH (cause, faults)
		if (!cause->dormant && finding_explains(&cause->finding, &fault->finding))
			return false;
	return !fault->sightings;
}

static bool has_hit(const struct faults *faults, const struct fault *fault,
		    const struct event *event)
{
	LIST_EACH (other, faults)
		if ((other == fault || finding_explains(&fault->finding, &other->finding)) &&
		    standing_is_hit_by(event, other))
			return true;
	return false;
}

static json_t *fault_to_json(const struct faults *faults, const struct fault *fault,
			     const struct events *history)
{
	json_t *object = report_finding_to_json(&fault->finding);
	json_t *jobs = must_allocate(json_array());
	json_int_t more = 0;

	json_object_del(object, "affects");
	json_object_set_new(object, "since", json_string(moment_format(fault->since).text));
	json_object_set_new(object, "phase", json_string(standing_phase(fault)));
	LIST_EACH (event, history) {
		if (!has_hit(faults, fault, event))
			continue;
		if (json_array_size(jobs) == MOST_JOBS)
			more++;
		else
			json_array_append_new(jobs, json_pack("{sI ss}", "job",
							      (json_int_t)event->job.value, "user",
							      event->user));
	}
	if (json_array_size(jobs))
		json_object_set(object, "jobs", jobs);
	if (more)
		json_object_set_new(object, "more_jobs", json_integer(more));
	json_decref(jobs);
	return object;
}

/* The first decides what the admin must do, and the last is dropped if there is no room. */
static int by_work(const void *first, const void *second)
{
	const struct fault *a = *(const struct fault *const *)first;
	const struct fault *b = *(const struct fault *const *)second;

	if (a->dormant != b->dormant)
		return a->dormant ? 1 : -1;
	if (a->finding.action != b->finding.action)
		return a->finding.action > b->finding.action ? -1 : 1;
	if (a->finding.severity != b->finding.severity)
		return a->finding.severity > b->finding.severity ? -1 : 1;
	return (a > b) - (a < b);
}

static json_t *faults_to_json(const struct faults *faults, const char *state_dir)
{
	json_t *array = must_allocate(json_array());
	struct events history = { 0 };
	struct error ignored;
	struct {
		LIST_OF(const struct fault *);
	} shown = { 0 };

	LIST_EACH (fault, faults)
		if (is_shown(faults, fault))
			*LIST_APPEND(&shown) = fault;
	LIST_SORT(&shown, by_work);
	if (shown.count)
		history_read(state_dir, &history, &ignored);
	LIST_EACH (fault, &shown)
		json_array_append_new(array, fault_to_json(faults, *fault, &history));
	LIST_FREE(&history);
	LIST_FREE(&shown);
	return array;
}

/* NULL if there is nothing to tell. A drain of ours has a record even when its faults have closed,
 * as its reason then asks for a remedy that is no longer due. */
static json_t *make_record(const struct config *config, const struct outcome *outcome)
{
	const struct state *state = &outcome->state;
	const struct slurm_node *node = &outcome->node;
	json_t *faults = faults_to_json(&state->faults, config->state_dir);
	json_t *record = must_allocate(json_pack("{si so}", "schema", 1, "faults", faults));

	if (!json_array_size(faults) && !policy_drain_is_ours(state, node)) {
		json_decref(record);
		return NULL;
	}
	if (state->drain.hold)
		json_object_set_new(record, "hold", json_string(hold_names[state->drain.hold]));
	if (faults_any_past_limit(&state->faults) && !node->drained)
		json_object_set_new(record, "past_limit", json_true());
	if (policy_drain_is_unrecorded(state, node)) {
		json_t *earlier = json_loads(node->record.text, 0, NULL);

		/* The reason alone has no serial, and no jobs. */
		if (!json_array_size(faults))
			json_array_extend(faults, json_object_get(earlier, "faults"));
		json_object_set_new(record, "state_lost", json_true());
		json_decref(earlier);
	}
	for (json_int_t more = 1; !extra_record_to_text(record).text[0]; more++) {
		json_array_remove(faults, json_array_size(faults) - 1);
		json_object_set_new(record, "more_faults", json_integer(more));
	}
	return record;
}

/* Takes the reference. */
static struct node_record without_figures(json_t *record)
{
	const json_t *faults = json_object_get(record, "faults");

	for (size_t i = 0; i < json_array_size(faults); i++) {
		json_t *fault = json_array_get(faults, i);
		const char *message = json_string_value(json_object_get(fault, "message"));
		char words[MESSAGE_SIZE];

		TEXT_COPY(words, message ? message : "");
		text_drop_digits(words);
		json_object_set_new(fault, "message", json_string(words));
	}

	const struct node_record text = extra_record_to_text(record);

	json_decref(record);
	return text;
}

/* A temperature or a count differs in every run, and on thousands of nodes if the limit keeps them
 * in service. So new figures alone are written only along with a new reason. */
static bool is_news(const json_t *record, const struct outcome *outcome)
{
	const char *shown = outcome->node.record.text;

	if (strcmp(extra_record_to_text(record).text, shown) == 0)
		return false;
	return strcmp(outcome->action, "drain") == 0 || !record ||
	       strcmp(without_figures(json_deep_copy(record)).text,
		      without_figures(json_loads(shown, 0, NULL)).text) != 0;
}

void node_record_publish(const struct slurm *slurm, struct outcome *outcome)
{
	const struct config *config = slurm->config;
	struct error err;

	if (config->mode != MODE_ENFORCE || !outcome->node.takes_record)
		return;

	json_t *record = config->keeps_record ? make_record(config, outcome) : NULL;

	if (is_news(record, outcome) && slurm_write_record(slurm, record, &outcome->node, &err) < 0)
		log_error("cannot save the record of faults in the node's Extra: %s", err.text);
	json_decref(record);
}
