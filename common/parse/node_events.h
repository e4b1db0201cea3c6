/* The node events of Slurm's accounting, as `sacctmgr -P show event` prints them. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/words.h"

#define NODE_EVENT_COLUMNS "NodeName,TimeStart,TimeEnd,State,Reason"
#define EVENT_TEXT_LIMIT_MIB 256

/* A time in which a node was out of service, in one state and with one reason. */
struct node_event {
	char *node;
	int64_t start; /* wall-clock seconds */
	int64_t end;   /* 0 if it lasts */
	char state[24];
	char *reason;
};

struct node_events {
	LIST_OF(struct node_event);
	char cluster[64]; /* empty unless a column names it */
};

/* The lines of one listing. Without a header, only all of them together show its columns. */
struct event_text {
	struct words lines;
	size_t bytes;
	bool utc; /* or else times without a zone are local */

	size_t skipped; /* lines that follow a row, and are none */
	size_t first_skipped;
};

/* A line_handler whose context is the event_text. The caller frees text->lines. */
int event_text_line(void *text, char *line, size_t length, struct error *err);

/* Append the listing's events. Errors start with `name`. */
int node_events_parse(struct node_events *events, struct event_text *text, const char *name,
		      struct error *err);

void node_events_free(struct node_events *events);
