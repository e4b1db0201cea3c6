/* The document of fleet history. Its text is printed from this too. */
#include <string.h>

#include "base/host_fold.h"
#include "base/text.h"
#include "history.h"
#include "report/public_json.h"

#define TIMELINE_CELLS 14

json_t *history_object_at(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

static json_t *hours_of(int64_t seconds)
{
	return figure_to_json((double)seconds / (double)HOUR_S);
}

static json_t *values_of(json_t *object)
{
	json_t *values = must_allocate(json_array());

	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
		json_array_append(values, json_object_iter_value(at));
	return values;
}

/* The outages of one cause. */
struct cause {
	const char *text;
	int64_t first_start;
	int64_t drains;
	int64_t seconds;
	struct words nodes;
};

struct causes {
	LIST_OF(struct cause);
	json_t *places;
};

/* Outages come node by node. */
static void add_to_cause(struct causes *causes, const char *text, const struct outage *outage,
			 struct period period)
{
	if (!causes->places)
		causes->places = must_allocate(json_object());

	const json_t *known = json_object_get(causes->places, text);
	const size_t place = known ? (size_t)json_integer_value(known) : causes->count;

	if (place >= causes->count) {
		json_object_set_new(causes->places, text, json_integer((json_int_t)place));
		*LIST_APPEND(causes) = (struct cause){ text, outage->start };
	}

	struct cause *cause = &causes->items[place];
	struct words *nodes = &cause->nodes;

	cause->drains += outage->start >= period.from;
	cause->seconds += outage_seconds(outage, period);
	if (outage->start < cause->first_start)
		cause->first_start = outage->start;
	if (!nodes->count || strcmp(nodes->items[nodes->count - 1], outage->node) != 0)
		words_add(nodes, "%s", outage->node);
}

static int most_frequent_first(const void *left, const void *right)
{
	const struct cause *a = left;
	const struct cause *b = right;

	if (a->drains != b->drains)
		return a->drains > b->drains ? -1 : 1;
	if (a->seconds != b->seconds)
		return a->seconds > b->seconds ? -1 : 1;
	return strcmp(a->text, b->text);
}

/* Frees `causes`. */
static json_t *causes_to_json(struct causes *causes, bool with_nodes)
{
	json_t *array = must_allocate(json_array());

	LIST_SORT(causes, most_frequent_first);
	LIST_EACH (cause, causes) {
		json_t *object = json_pack("{ss sI so}", "cause", cause->text, "drains",
					   (json_int_t)cause->drains, "hours_lost",
					   hours_of(cause->seconds));

		if (with_nodes) {
			char *nodes = hosts_fold(&cause->nodes);

			public_set_text(object, "first", moment_format(cause->first_start).text);
			public_set_text(object, "nodes", nodes);
			json_object_set_new(object, "node_count",
					    json_integer((json_int_t)cause->nodes.count));
			free(nodes);
		}
		json_array_append_new(array, object);
		words_free(&cause->nodes);
	}
	json_decref(causes->places);
	LIST_FREE(causes);
	return array;
}

static int64_t cell_of(int64_t moment, struct period period)
{
	const int64_t cell =
		(moment - period.from) * TIMELINE_CELLS / (period.until - period.from + 1);

	return cell < 0 ? 0 : cell < TIMELINE_CELLS ? cell : TIMELINE_CELLS - 1;
}

/* A digit counts the drains that began in a cell; '=' is still out, and '~' out with many others.
 */
static json_t *timeline_of(const struct ranked_node *node, struct period period)
{
	char cells[TIMELINE_CELLS];

	memset(cells, '.', sizeof(cells));
	LIST_EACH (outage, &node->outages) {
		char *first = cells + cell_of(outage->start, period);

		if (outage->kind != OUTAGE_FAULT && outage->kind != OUTAGE_SHARED)
			continue;
		for (char *cell = first; cell <= cells + cell_of(outage->end, period); cell++)
			if (*cell == '.' || *cell == '~')
				*cell = outage->kind == OUTAGE_FAULT ? '=' : '~';
		if (outage_is_drain(outage, period))
			*first = (char)(*first == '=' ? '1' : *first + (*first < '9'));
	}
	return json_stringn(cells, sizeof(cells));
}

static json_t *outage_to_json(const struct outage *outage)
{
	struct reason reason;

	TEXT_COPY(reason.text, outage->reason);

	json_t *object = json_pack("{ss ss ss}", "start", moment_format(outage->start).text, "kind",
				   outage_kind_names[outage->kind], "reason", reason.text);

	if (!outage->lasts)
		public_set_text(object, "end", moment_format(outage->end).text);
	return object;
}

static json_t *node_to_json(const struct fleet_history *history, const struct ranked_node *node,
			    bool with_outages)
{
	const struct outage *last = &node->outages.items[node->outages.count - 1];
	struct causes causes = { 0 };

	LIST_EACH (outage, &node->outages)
		if (outage->kind == OUTAGE_FAULT)
			add_to_cause(&causes, outage->fault, outage, history->period);

	json_t *object = must_allocate(json_pack(
		"{ss sI sb sb so so so so}", "node", node->name, "drains", (json_int_t)node->drains,
		"lemon", node->lemon, "out", last->lasts, "hours_lost",
		hours_of(node->seconds_lost), "timeline", timeline_of(node, history->period),
		"causes", causes_to_json(&causes, false), "jobs",
		values_of(history_jobs_of(history, node->name))));

	LIST_EACH (outage, &node->outages)
		if (with_outages && outage->kind != OUTAGE_PROBE)
			codec_append(object, "outages", outage_to_json(outage));
	return object;
}

/* Returns whether any is a lemon. */
static bool add_nodes(json_t *document, const struct fleet_history *history,
		      const struct ranking *ranking, bool with_outages)
{
	json_t *nodes = must_allocate(json_array());
	struct words lemons = { 0 };

	LIST_EACH (node, ranking) {
		if (node->drains || node->seconds_lost)
			json_array_append_new(nodes, node_to_json(history, node, with_outages));
		if (node->lemon)
			words_add(&lemons, "%s", node->name);
	}

	char *folded = hosts_fold(&lemons);
	const bool any = lemons.count;

	json_object_set_new(document, "lemons", json_string(folded));
	json_object_set_new(document, "nodes", nodes);
	free(folded);
	words_free(&lemons);
	return any;
}

static size_t count_jobs(json_t *by_node)
{
	json_t *all = must_allocate(json_object());

	for (void *at = json_object_iter(by_node); at; at = json_object_iter_next(by_node, at))
		json_object_update(all, json_object_iter_value(at));

	const size_t count = json_object_size(all);

	json_decref(all);
	return count;
}

/* Without the cluster's size, the nodes that have any event stand for it. */
static void add_totals(json_t *document, const struct fleet_history *history, size_t nodes_seen)
{
	const struct period period = history->period;
	const double days = (double)(period.until - period.from) / (double)DAY_S;
	const double nodes =
		history->cluster_size ? (double)history->cluster_size : (double)nodes_seen;
	struct causes causes[OUTAGE_SHARED + 1] = { 0 };
	json_int_t counts[OUTAGE_KINDS] = { 0 };
	json_int_t rewordings = 0;
	int64_t seconds = 0;

	LIST_EACH (outage, &history->outages) {
		counts[outage->kind] += outage->start >= period.from;
		rewordings += outage->start >= period.from ? outage->rewordings : 0;
		if (outage->kind == OUTAGE_FAULT)
			seconds += outage_seconds(outage, period);
		if (outage->kind <= OUTAGE_SHARED)
			add_to_cause(&causes[outage->kind], outage->cause, outage, period);
	}

	json_t *totals = must_allocate(json_pack(
		"{sI so sI s{sI sI sI sI} so so}", "drains", counts[OUTAGE_FAULT], "hours_lost",
		hours_of(seconds), "jobs_hit", (json_int_t)count_jobs(history->jobs), "not_counted",
		"shared", counts[OUTAGE_SHARED], "planned", counts[OUTAGE_PLANNED], "probes",
		counts[OUTAGE_PROBE], "rewordings", rewordings, "causes",
		causes_to_json(&causes[OUTAGE_FAULT], true), "shared_causes",
		causes_to_json(&causes[OUTAGE_SHARED], true)));

	if (history->cluster_size)
		json_object_set_new(document, "cluster_size", json_integer(history->cluster_size));
	if (nodes * days > 0)
		json_object_set_new(
			document,
			history->cluster_size ? "drains_per_1000_node_days"
					      : "drains_per_1000_node_days_at_most",
			figure_to_json(1000 * (double)counts[OUTAGE_FAULT] / (nodes * days)));
	json_object_update(document, totals);
	json_decref(totals);
}

json_t *history_to_json(const struct fleet_history *history, bool with_outages)
{
	json_t *document = must_allocate(
		json_pack("{si ss ss ss}", "schema", 1, "status", status_names[STATUS_OK], "since",
			  moment_format(history->period.from).text, "until",
			  moment_format(history->period.until).text));
	json_t *parts = history_moved_parts(history);
	struct ranking ranking = { 0 };

	lemons_rank(&ranking, &history->outages, history->period);
	add_totals(document, history, ranking.count);
	if (add_nodes(document, history, &ranking, with_outages) || json_array_size(parts))
		public_set_text(document, "status", status_names[STATUS_WARN]);
	json_object_set_new(document, "moved_parts", parts);
	LIST_EACH (note, &history->notes)
		codec_append(document, "notes", json_string(note->text));
	LIST_FREE(&ranking);
	return document;
}
