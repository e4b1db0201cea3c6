#include "base/deadline.h"

#include <poll.h>
#include <stddef.h>
#include <time.h>

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct deadline deadline_in(int64_t ms)
{
	return (struct deadline){ now_ms() + ms };
}

int deadline_left(struct deadline deadline)
{
	const int64_t left = deadline.at_ms - now_ms();

	return left > 0 ? (int)left : 0;
}

struct deadline deadline_share(struct deadline deadline, int percent)
{
	return deadline_in((int64_t)deadline_left(deadline) * percent / 100);
}

struct deadline deadline_within(struct deadline deadline, int64_t ms)
{
	return ms < deadline_left(deadline) ? deadline_in(ms) : deadline;
}

struct deadline deadline_extend(struct deadline deadline, int64_t ms, struct deadline latest)
{
	const int64_t room_ms = latest.at_ms > deadline.at_ms ? latest.at_ms - deadline.at_ms : 0;

	return (struct deadline){ deadline.at_ms + (ms < room_ms ? ms : room_ms) };
}

void deadline_sleep_until(struct deadline deadline)
{
	for (int left = deadline_left(deadline); left; left = deadline_left(deadline))
		poll(NULL, 0, left);
}
