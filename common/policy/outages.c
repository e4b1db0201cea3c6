#include "policy/outages.h"

#include <ctype.h>
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"

const char *const outage_kind_names[] = { "fault", "shared", "planned", "probe", NULL };

/* Slurm's own words for power saving and an admin's reboot, and what admins call planned work. */
static struct pattern planned_reason = {
	"(?i)^(?:powered down|power_down|future$|set to state=future|reboot "
	"(?:asap|requested|issued)"
	"|cold-start|first registration)"
	"|\\b(?:maint(?:enance)?|upgrad(?:e|es|ing)|updat(?:e|es|ing)|re-?(?:install|imag)\\w*"
	"|patching|planned|scheduled)\\b"
};
static struct pattern in_maintenance = { "MAINT|\\$$" };
static struct pattern rebooting_or_off = { "[@^]$|^(?:BOOT|FUTR|CLOUD|POW|IDLE[~%!#])" };

static enum outage_kind kind_of(const struct node_event *event, const struct reason_parts *parts)
{
	if (parts->marks.probing)
		return OUTAGE_PROBE;
	if (pattern_matches(&in_maintenance, event->state))
		return OUTAGE_PLANNED;
	if (reason_is_ours(event->reason))
		return OUTAGE_FAULT;
	return pattern_matches(&rebooting_or_off, event->state) ||
			       pattern_matches(&planned_reason, event->reason)
		       ? OUTAGE_PLANNED
		       : OUTAGE_FAULT;
}

/* The first clause, with N for each figure but an Xid's number. */
static void take_gist(char gist[CAUSE_SIZE], const char *text)
{
	static struct pattern detail = { "[,;] | [(\\[]" };
	const char *end = text + (pattern_matches(&detail, text) ? pattern_match_start(&detail)
								 : strlen(text));
	size_t length = 0;

	for (const char *at = text; at < end && length + 1 < CAUSE_SIZE;) {
		const bool is_figure = isdigit((unsigned char)*at) &&
				       (at == text || strchr(" #=-", at[-1])) &&
				       (at - text < 4 || strncasecmp(at - 4, "Xid ", 4) != 0);

		gist[length++] = (char)(is_figure ? 'N' : *at);
		at += is_figure ? strspn(at, "0123456789.") : 1;
	}
	gist[length] = '\0';
}

static void name_cause(struct outage *outage, const struct reason_parts *parts)
{
	static struct pattern numbered_device = { "^[a-z]\\w*?(?<index>_?\\d+(?::\\d+)?) " };
	const char *text = parts->fault.text[0] ? parts->fault.text : parts->body.text;

	take_gist(outage->fault, text[0] ? text : "no reason");
	TEXT_COPY(outage->cause, outage->fault);
	if (!parts->fault.text[0] || !pattern_matches(&numbered_device, outage->fault))
		return;

	const size_t space = pattern_match_end(&numbered_device) - 1;
	const size_t stem = space - strlen(pattern_capture(&numbered_device, "index").text);

	TEXT_FORMAT(outage->cause, "%.*s%s", (int)stem, outage->fault, outage->fault + space);
}

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

/* Of two copies of an event, the one that was saved while it lasted comes first. */
static int by_node_and_time(const void *left, const void *right)
{
	const struct node_event *a = left;
	const struct node_event *b = right;
	const int order = strcmp(a->node, b->node);

	if (order || a->start != b->start)
		return order ? order : compare_numbers(a->start, b->start);
	return a->end != b->end ? compare_numbers(a->end, b->end) : strcmp(a->reason, b->reason);
}

static void add_event(struct outages *outages, const struct node_event *event,
		      const struct node_event *next, struct period period)
{
	const struct reason_parts parts = reason_parse(event->reason);
	const enum outage_kind kind = kind_of(event, &parts);
	struct outage *outage = outages->count ? &outages->items[outages->count - 1] : NULL;
	const bool goes_on =
		outage && strcmp(outage->node, event->node) == 0 && event->start <= outage->end;
	/* A node has one event at a time. */
	const int64_t end = event->end ? event->end : next ? next->start : period.until;

	if (!goes_on)
		outage = LIST_APPEND(outages);
	if (!goes_on || (kind == OUTAGE_FAULT && outage->kind != OUTAGE_FAULT)) {
		*outage = (struct outage){ event->node, event->start, outage->end, .kind = kind,
					   .reason = event->reason };
		name_cause(outage, &parts);
	} else {
		outage->rewordings += event->start != event[-1].start;
	}
	if (end > outage->end)
		outage->end = end;
	outage->lasts = !event->end && !next;
	if (!outage->during.id)
		outage->during = parts.marks.during;
}

static int by_cause_and_time(const void *left, const void *right)
{
	const struct outage *a = *(struct outage *const *)left;
	const struct outage *b = *(struct outage *const *)right;
	const int order = strcmp(a->cause, b->cause);

	return order ? order : compare_numbers(a->start, b->start);
}

static void tally(json_t *nodes, const char *node, json_int_t change)
{
	const json_int_t count = json_integer_value(json_object_get(nodes, node)) + change;

	if (count)
		json_object_set_new(nodes, node, json_integer(count));
	else
		json_object_del(nodes, node);
}

/* A window slides over the faults of each cause. */
static void mark_shared(struct outages *outages)
{
	json_t *nodes = must_allocate(json_object());
	struct {
		LIST_OF(struct outage *);
	} faults = { 0 };

	LIST_EACH (outage, outages)
		if (outage->kind == OUTAGE_FAULT)
			*LIST_APPEND(&faults) = outage;
	LIST_SORT(&faults, by_cause_and_time);
	for (size_t first = 0, last = 0, marked = 0; last < faults.count; last++) {
		const struct outage *newest = faults.items[last];

		tally(nodes, newest->node, 1);
		while (strcmp(faults.items[first]->cause, newest->cause) != 0 ||
		       newest->start - faults.items[first]->start > SHARED_WITHIN_S)
			tally(nodes, faults.items[first++]->node, -1);
		if (json_object_size(nodes) < SHARED_NODES)
			continue;
		for (marked = marked > first ? marked : first; marked <= last; marked++)
			faults.items[marked]->kind = OUTAGE_SHARED;
	}
	LIST_FREE(&faults);
	json_decref(nodes);
}

void outages_from_events(struct outages *outages, struct node_events *events, struct period period)
{
	LIST_SORT(events, by_node_and_time);
	LIST_EACH (event, events) {
		const bool has_next = event + 1 < events->items + events->count &&
				      strcmp(event[1].node, event->node) == 0;

		add_event(outages, event, has_next ? event + 1 : NULL, period);
	}
	mark_shared(outages);
	LIST_REMOVE_IF(outage, outages, outage->end < period.from || outage->start > period.until);
}

int64_t outage_seconds(const struct outage *outage, struct period period)
{
	const int64_t from = outage->start > period.from ? outage->start : period.from;
	const int64_t until = outage->end < period.until ? outage->end : period.until;

	return until > from ? until - from : 0;
}
