/* Sleeping on the kernel's log until a record calls for a health run. */
#pragma once

#include "survey/setup.h"

/* A storm gets this many runs at once, and then one in each interval. */
#define WATCH_BURST 3
#define WATCH_INTERVAL_MS 30000

/* Call `run` after each new record that can fail a check, with what the record says. Records that
 * come while it runs, or while runs are rationed, share the next call. Returns only if the log
 * cannot be read. */
int log_watch(const struct setup *setup, void (*run)(void *context, const char *cause),
	      void *context, struct error *err);
