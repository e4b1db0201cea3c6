/* Which nodes keep failing. docs/fleet-history.md has how the rule was chosen. */
#pragma once

#include "base/duration.h"
#include "policy/outages.h"

#define LEMON_DRAINS 3
#define LEMON_WINDOW_S (28 * DAY_S)

struct ranked_node {
	const char *name;
	struct {
		const struct outage *items;
		size_t count;
	} outages;
	int64_t drains;
	int64_t seconds_lost; /* to faults of its own */
	bool lemon;
};

struct ranking {
	LIST_OF(struct ranked_node);
};

/* Whether it is a fault of the node's own that began in the period. */
bool outage_is_drain(const struct outage *outage, struct period period);

/* Every node with an outage, worst first. Points into `outages`. */
void lemons_rank(struct ranking *ranking, const struct outages *outages, struct period period);
