/* What was done to the node, and when: history.json, and the evidence of each drain. */
#pragma once

#include "model/job.h"
#include "state/state.h"

#define MOST_HISTORY 200
#define MOST_EVIDENCE 20
#define EVIDENCE_NAME_SIZE 64

struct event {
	int64_t time;  /* wall-clock seconds */
	char kind[24]; /* docs/draining.md lists them */
	char text[REASON_SIZE * 2];
	char evidence[EVIDENCE_NAME_SIZE]; /* a path within the state directory, or empty */

	/* What it is about, as far as that is known. */
	char check[CHECK_NAME_SIZE];
	char device[DEVICE_NAME_SIZE];
	char serial[SERIAL_SIZE];
	char old_serial[SERIAL_SIZE]; /* of a part that was swapped out */
	struct fact job;
	char user[USER_NAME_SIZE]; /* of a running job that a fault has hit */
};

struct events {
	LIST_OF(struct event);
};

/* Append an event of this moment, and return it. */
struct event *events_add(struct events *events, const char *kind, const char *format, ...)
	PRINTF_LIKE(3);

void event_name_device(struct event *event, const struct device *device);

/* Also the job that had the device, unless the event names one. */
void event_name_finding(struct event *event, const struct finding *finding);

/* Oldest first. With no file the history is empty. Free `history` whatever the result. */
int history_read(const char *folder, struct events *history, struct error *err);

/* Add `events`, and drop the oldest past MOST_HISTORY. A corrupt file is set aside, and one in a
 * later format is left untouched. A drain that another run has just recorded is taken out of
 * `events`, and a return to service is given the subject of its drain. */
int history_append(const char *folder, struct events *events, struct error *err);

/* Save `document` where only its owner can read it, name it in event->evidence, and drop the
 * oldest past MOST_EVIDENCE. */
int history_save_evidence(const char *folder, const json_t *document, struct event *event,
			  struct error *err);
