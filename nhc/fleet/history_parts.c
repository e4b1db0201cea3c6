/* A part that has failed in one node, and again in another. */
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "config/data_file.h"
#include "history.h"

#define FAILURE_EVENTS "drain reword hold limit would_drain"

struct failure {
	const char *serial;
	const char *node;
	const char *fault;
	int64_t time;
};

/* Keeps the first in each node. Virtual machines and blank chips show serials like "0" or "N/A". */
static void add_failure(struct fleet_history *history, const struct failure *failure)
{
	static struct pattern real_serial = { "(?=.*[1-9])[\\w-]{6,47}", PATTERN_WHOLE };
	char node[HOST_NAME_SIZE];
	char fault[MESSAGE_SIZE];

	if (!pattern_matches(&real_serial, failure->serial))
		return;
	TEXT_COPY(node, failure->node);
	TEXT_COPY(fault, failure->fault);

	json_t *nodes = history_object_at(history->parts, failure->serial);

	if (!json_object_get(nodes, node))
		json_object_set_new(nodes, node,
				    json_pack("{ss ss ss}", "node", node, "time",
					      moment_format(failure->time).text, "fault", fault));
}

void history_add_named_parts(struct fleet_history *history)
{
	static struct pattern label = {
		"(?i)\\b(?:serial(?: number| no\\.?)?|s/?n)[ :=#]+(?<serial>[\\w-]+)"
	};

	LIST_EACH (event, &history->events)
		if ((!event->end || event->end >= history->period.from) &&
		    pattern_matches(&label, event->reason))
			add_failure(history,
				    &(struct failure){ pattern_capture(&label, "serial").text,
						       event->node, event->reason, event->start });
}

/* The failure in a part's earlier node counts however old it is. */
static void add_event(struct fleet_history *history, const char *node, const json_t *event)
{
	const char *kind = data_file_string(event, "event");
	const char *time = data_file_string(event, "time");
	const char *text = data_file_string(event, "text");
	const char *reason = text ? strstr(text, "gpu-nhc: ") : NULL;
	struct failure failure = { data_file_string(event, "serial"), node };

	if (!failure.serial || !kind || !time || !reason ||
	    !text_has_word(FAILURE_EVENTS, " ", kind) || !moment_parse(time, true, &failure.time))
		return;

	const struct reason_parts parts = reason_parse(reason);

	failure.fault = parts.fault.text;
	add_failure(history, &failure);
}

static bool has_history(const json_t *report)
{
	return json_is_array(json_object_get(report, "history"));
}

static int take_status(void *history, struct member *member, json_t *report,
		       struct error *err UNUSED)
{
	const json_t *events = json_object_get(report, "history");

	for (size_t i = 0; i < json_array_size(events); i++)
		add_event(history, member->name, json_array_get(events, i));
	member->reported = true;
	return 0;
}

int history_read_parts(struct fleet_history *history, const char *path, struct error *err)
{
	struct fleet fleet = { .reader = { "status", has_history, take_status, history } };
	const int rc = fleet_read_files(&fleet, (char *const[]){ (char *)path, NULL }, err);
	size_t silent = 0;
	struct note note;

	LIST_EACH (member, &fleet.members)
		silent += !member->reported;
	TEXT_FORMAT(note.text, "%zu of %zu nodes gave no serials", silent, fleet.members.count);
	if (silent)
		notes_add(&history->notes, note.text);
	if (fleet.unread.text[0])
		notes_add(&history->notes, fleet.unread.text);
	fleet_free(&fleet);
	return rc;
}

static int by_time(const void *a, const void *b)
{
	return strcmp(data_file_string(*(json_t *const *)a, "time"),
		      data_file_string(*(json_t *const *)b, "time"));
}

static json_t *part_to_json(const char *serial, json_t *nodes)
{
	json_t *part = must_allocate(json_pack("{ss}", "serial", serial));
	struct {
		LIST_OF(json_t *);
	} failures = { 0 };

	for (void *at = json_object_iter(nodes); at; at = json_object_iter_next(nodes, at))
		*LIST_APPEND(&failures) = json_object_iter_value(at);
	LIST_SORT(&failures, by_time);
	LIST_EACH (failure, &failures)
		codec_append(part, "failures", json_incref(*failure));
	LIST_FREE(&failures);
	return part;
}

json_t *history_moved_parts(const struct fleet_history *history)
{
	json_t *moved = must_allocate(json_array());
	json_t *parts = history->parts;

	for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at))
		if (json_object_size(json_object_iter_value(at)) > 1)
			json_array_append_new(moved, part_to_json(json_object_iter_key(at),
								  json_object_iter_value(at)));
	return moved;
}
