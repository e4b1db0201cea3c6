/* The reports that notify.command has not taken: unsent/ in the state directory. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

/* Returns whether the report was taken. */
typedef bool outbox_sender(void *context, const json_t *report);

/* Past 50, the oldest makes room. */
int outbox_add(const char *state_dir, json_t *report, struct error *err);

/* Offer the reports again, oldest first. A command may fail after it has done its work, so one that
 * has been offered 12 times is offered only at every 12th call, and is dropped at the 288th. */
void outbox_retry(const char *state_dir, outbox_sender *send, void *context);
