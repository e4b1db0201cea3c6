#include "policy/lemons.h"

#include <string.h>

bool outage_is_drain(const struct outage *outage, struct period period)
{
	return outage->kind == OUTAGE_FAULT && outage->start >= period.from;
}

static void judge(struct ranked_node *node, struct period period)
{
	int64_t latest[LEMON_DRAINS] = { 0 }; /* a ring of starts */

	LIST_EACH (outage, &node->outages) {
		if (outage->kind == OUTAGE_FAULT)
			node->seconds_lost += outage_seconds(outage, period);
		if (!outage_is_drain(outage, period))
			continue;
		latest[node->drains++ % LEMON_DRAINS] = outage->start;
		node->lemon |=
			node->drains >= LEMON_DRAINS &&
			outage->start - latest[node->drains % LEMON_DRAINS] <= LEMON_WINDOW_S;
	}
}

static int worst_first(const void *left, const void *right)
{
	const struct ranked_node *a = left;
	const struct ranked_node *b = right;

	if (a->drains != b->drains)
		return a->drains > b->drains ? -1 : 1;
	if (a->seconds_lost != b->seconds_lost)
		return a->seconds_lost > b->seconds_lost ? -1 : 1;
	return strverscmp(a->name, b->name);
}

void lemons_rank(struct ranking *ranking, const struct outages *outages, struct period period)
{
	struct ranked_node *node = NULL;

	LIST_EACH (outage, outages) {
		if (!node || strcmp(node->name, outage->node) != 0) {
			node = LIST_APPEND(ranking);
			*node = (struct ranked_node){ outage->node, { outage } };
		}
		node->outages.count++;
	}
	LIST_EACH (ranked, ranking)
		judge(ranked, period);
	LIST_SORT(ranking, worst_first);
}
