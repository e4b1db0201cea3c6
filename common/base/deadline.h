/* Deadlines on the monotonic clock, which a step of the wall clock cannot move. */
#pragma once

#include <stdint.h>

struct deadline {
	int64_t at_ms;
};

struct deadline deadline_in(int64_t ms);

/* Milliseconds left; 0 once the deadline has passed. */
int deadline_left(struct deadline deadline);

/* The deadline after `percent` of the time that is left. */
struct deadline deadline_share(struct deadline deadline, int percent);

/* The deadline `ms` from now, or `deadline` if that comes first. */
struct deadline deadline_within(struct deadline deadline, int64_t ms);

/* So much later, as far as `latest` allows; never earlier. */
struct deadline deadline_extend(struct deadline deadline, int64_t ms, struct deadline latest);

void deadline_sleep_until(struct deadline deadline);
