#include "state/history.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "state/document.h"

#define ECHO_S 5
#define HISTORY_FILE "history.json"
#define HISTORY_VERSION 1
#define EVIDENCE_FOLDER "evidence"

static const struct field event_fields[] = {
	FIELD(struct event, time, "time", FIELD_INTEGER),
	FIELD(struct event, kind, "event", FIELD_TEXT),
	FIELD(struct event, text, "text", FIELD_TEXT),
	FIELD(struct event, evidence, "evidence", FIELD_TEXT),
	FIELD(struct event, job, "job", FIELD_FACT),
	FIELD(struct event, user, "user", FIELD_TEXT),
	FIELD(struct event, device, "device", FIELD_TEXT),
	FIELD(struct event, check, "check", FIELD_TEXT),
	FIELD(struct event, serial, "serial", FIELD_TEXT),
	FIELD(struct event, old_serial, "old_serial", FIELD_TEXT),
	{ 0 },
};

struct event *events_add(struct events *events, const char *kind, const char *format, ...)
{
	struct event *event = LIST_APPEND(events);
	va_list args;

	va_start(args, format);
	text_copy_formatted(event->text, sizeof(event->text), format, args);
	va_end(args);
	event->time = time(NULL);
	TEXT_COPY(event->kind, kind);
	return event;
}

void event_name_device(struct event *event, const struct device *device)
{
	TEXT_COPY(event->device, device->name);
	TEXT_COPY(event->serial, device->serial);
}

void event_name_finding(struct event *event, const struct finding *finding)
{
	TEXT_COPY(event->check, finding->check);
	event_name_device(event, &finding->device);
	if (finding->during.id && !fact_measured(event->job))
		event->job = fact_of(finding->during.id);
}

static int decode_event(void *history, const json_t *object, struct error *err)
{
	return codec_decode(object, event_fields, LIST_APPEND((struct events *)history), err);
}

static int decode_history(void *history, const json_t *document, struct error *err)
{
	if (document_check_version(document, HISTORY_VERSION, err) < 0)
		return -1;
	return codec_each(document, "events", decode_event, history, err);
}

int history_read(const char *folder, struct events *history, struct error *err)
{
	*history = (struct events){ 0 };
	if (document_load(folder, HISTORY_FILE, decode_history, history, err) == 0)
		return 0;
	history->count = 0;
	return -1;
}

static int write_history(const char *folder, const struct events *history, struct error *err)
{
	json_t *document = must_allocate(json_pack("{si}", "version", HISTORY_VERSION));

	for (size_t i = history->count > MOST_HISTORY ? history->count - MOST_HISTORY : 0;
	     i < history->count; i++)
		codec_append(document, "events",
			     codec_encode(json_object(), event_fields, &history->items[i]));

	const int rc = document_write(folder, HISTORY_FILE, document, true, err);

	json_decref(document);
	return rc;
}

/* The hooks of jobs that start together each find the fault, and each drain the node. */
static bool is_echo(const struct events *history, const struct event *event)
{
	for (size_t i = history->count; strcmp(event->kind, "drain") == 0 && i-- > 0;) {
		const struct event *earlier = &history->items[i];

		if (!text_has_word("requeue refuse job_hit cancel signal", " ", earlier->kind))
			return strcmp(earlier->text, event->text) == 0 &&
			       llabs(event->time - earlier->time) <= ECHO_S;
	}
	return false;
}

static bool is_return(const struct event *event)
{
	return text_has_word("undrain resumed", " ", event->kind);
}

static void name_ended_drain(const struct events *history, struct event *event)
{
	for (size_t i = history->count; i-- > 0 && !is_return(&history->items[i]);) {
		const struct event *drain = &history->items[i];

		if (text_has_word("drain reword hold", " ", drain->kind)) {
			TEXT_COPY(event->check, drain->check);
			TEXT_COPY(event->device, drain->device);
			TEXT_COPY(event->serial, drain->serial);
			return;
		}
	}
}

int history_append(const char *folder, struct events *events, struct error *err)
{
	const int lock_fd = document_lock(folder, err);
	struct events history;

	if (lock_fd < 0)
		return -1;

	int rc = history_read(folder, &history, err);

	if (rc < 0 && err->code == EBADMSG)
		rc = document_set_aside(folder, HISTORY_FILE, "the history", err);
	if (events->count && is_echo(&history, &events->items[0]))
		memmove(events->items, events->items + 1, --events->count * sizeof(*events->items));
	LIST_EACH (event, events) {
		if (is_return(event))
			name_ended_drain(&history, event);
		*LIST_APPEND(&history) = *event;
	}
	if (rc == 0)
		rc = write_history(folder, &history, err);
	LIST_FREE(&history);
	close(lock_fd);
	return rc;
}

int history_save_evidence(const char *folder, const json_t *document, struct event *event,
			  struct error *err)
{
	struct file_name name;

	if (document_add_numbered(folder, EVIDENCE_FOLDER, MOST_EVIDENCE, document, &name, err) < 0)
		return -1;
	TEXT_FORMAT(event->evidence, EVIDENCE_FOLDER "/%s", name.text);
	return 0;
}
