/* Planned work: for a while, some checks do not run. */
#pragma once

#include "model/facts.h"

#define GLOBS_SIZE 256
#define MOST_PAUSES 8

/* It ends by the wall clock or by the uptime, so that a clock set back cannot prolong it. An ended
 * pause is kept until a run has passed over the kernel's records and counters of its time. */
struct pause {
	char checks[GLOBS_SIZE]; /* shell patterns, separated by spaces */
	int64_t since;
	int64_t until;
	struct fact until_s;      /* the uptime, in this boot */
	int64_t first_record;     /* of the kernel's log, in this boot */
	struct fact after_record; /* the first one after a pause that was ended by hand */
	bool ended;
};

struct pauses {
	LIST_OF(struct pause);
};

/* The patterns of all pauses that have not ended. */
struct paused_checks {
	char globs[MOST_PAUSES * GLOBS_SIZE];
};

struct paused_checks pauses_in_force(const struct pauses *pauses);

/* Whether each of its patterns is one of those. */
bool pause_is_among(const struct pause *pause, const struct paused_checks *paused);

/* Mark those whose time is up. */
void pauses_expire(struct pauses *pauses, int64_t now, struct fact uptime_s);

void pauses_after_reboot(struct pauses *pauses, int64_t now, struct fact uptime_s);

/* Whether the event's latest record was logged while its check was paused. */
bool pauses_cover_event(const struct pauses *pauses, const struct log_event *event);
