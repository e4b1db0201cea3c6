#include "model/sel.h"

#include <string.h>

#include "base/text.h"
#include "model/facts.h"

#define EVENT(member, type) FIELD(struct sel_event, member, #member, type)
const struct field sel_event_fields[] = {
	EVENT(sensor, FIELD_TEXT),        EVENT(generator, FIELD_INTEGER),
	EVENT(number, FIELD_INTEGER),     EVENT(sensor_type, FIELD_INTEGER),
	EVENT(event_type, FIELD_INTEGER), EVENT(offset, FIELD_INTEGER),
	EVENT(record, FIELD_INTEGER),     EVENT(count, FIELD_INTEGER),
	EVENT(confirmed, FIELD_BOOL),     { 0 },
};

static const struct field sel_fields[] = {
	FIELD(struct sel, read, "read", FIELD_FACT),
	FIELD(struct sel, trouble, "trouble", FIELD_TEXT),
	SEL_CURSOR_FIELDS(struct sel, cursor, ""),
	{ 0 },
};

const struct sel_rule *sel_event_rule(const struct sel_event *event)
{
	return sel_rule_find(event->sensor_type, event->event_type, event->offset);
}

bool sel_event_is_condition(const struct sel_event *event)
{
	const struct sel_rule *rule = sel_event_rule(event);

	return rule && rule->kind == SEL_CONDITION;
}

/* A drain reason's first word is its device. */
void sel_event_name(struct sel_event *event, const char *label)
{
	const struct sel_sensor_type *type = sel_sensor_type_find(event->sensor_type);
	char name[sizeof(event->sensor)];

	TEXT_FORMAT(name, "%s#%s", type ? type->nickname : "sensor", label);
	for (char *space = name; (space = strchr(space, ' '));)
		*space = '_';
	TEXT_COPY(event->sensor, name);
}

static bool same_sensor(const struct sel_event *a, const struct sel_event *b)
{
	return a->generator == b->generator && a->event_type == b->event_type &&
	       strcmp(a->sensor, b->sensor) == 0;
}

static bool can_fail(const struct sel_event *event)
{
	const struct sel_rule *rule = sel_event_rule(event);

	return rule && rule->action != ACTION_NONE;
}

static void add_assertion(struct sel_events *events, const struct sel_event *record)
{
	struct sel_event *place = NULL;

	LIST_EACH (earlier, events) {
		if (same_sensor(earlier, record) && earlier->offset == record->offset) {
			earlier->record = record->record;
			earlier->count++;
			return;
		}
	}
	if (events->count < MOST_DEVICES)
		place = LIST_APPEND(events);
	for (size_t i = 0; !place && can_fail(record) && i < events->count; i++)
		if (!can_fail(&events->items[i]))
			place = &events->items[i];
	if (place) {
		*place = *record;
		place->count = 1;
	}
}

void sel_apply(struct sel_events *events, const struct sel_event *record, bool deasserted)
{
	const struct sel_rule *rule = sel_event_rule(record);

	if (!rule)
		return;
	if (rule->kind == SEL_ALL_CLEAR && !deasserted)
		LIST_REMOVE_IF(earlier, events, same_sensor(earlier, record));
	else if (rule->kind == SEL_CONDITION && deasserted)
		LIST_REMOVE_IF(earlier, events,
			       same_sensor(earlier, record) && earlier->offset == record->offset);
	else if (!deasserted)
		add_assertion(events, record);
}

void sel_forget_unconfirmed(struct sel_events *conditions)
{
	LIST_REMOVE_IF(condition, conditions, !condition->confirmed);
}

void sel_encode(json_t *document, const struct sel *sel)
{
	if (sel->read.state == FACT_ABSENT)
		return;

	json_t *object = codec_encode(json_object(), sel_fields, sel);

	LIST_EACH (event, &sel->events)
		codec_append(object, "events",
			     codec_encode(json_object(), sel_event_fields, event));
	json_object_set_new(document, "sel", object);
}

static int decode_event(void *context, const json_t *object, struct error *err)
{
	struct sel_events *events = context;

	if (events->count == MOST_DEVICES)
		return error_set(err, "more than %d events", MOST_DEVICES);
	return codec_decode(object, sel_event_fields, LIST_APPEND(events), err);
}

int sel_merge(struct sel *sel, const json_t *document, struct error *err)
{
	const json_t *object = json_object_get(document, "sel");

	if (!object)
		return 0;
	LIST_FREE(&sel->events);
	*sel = (struct sel){ 0 };
	if (codec_decode(object, sel_fields, sel, err) < 0 ||
	    codec_each(object, "events", decode_event, &sel->events, err) < 0)
		return error_prefix(err, "sel");
	return 0;
}
