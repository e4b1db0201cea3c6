#include "enforce/drain_limit.h"

#include <string.h>
#include <sys/random.h>

#include "base/text.h"
#include "policy/policy.h"

#define JITTER_MS 900
/* Slurm stamps a reason in whole seconds. */
#define SAME_SECOND_MS 1100

struct rank {
	char text[32 + HOST_NAME_MAX];
};

struct census {
	const char *node;
	enum drain_kind kind;
	int64_t nodes;
	struct rank own; /* empty if this node is not among the drains */
	struct {
		LIST_OF(struct rank);
	} others;
};

static void count_node(void *context, const struct slurm_reason *line)
{
	struct census *census = context;
	const struct reason_marks marks = reason_read_marks(line->reason);

	census->nodes++;
	if (!(census->kind == DRAINS_PROBING ? marks.probing : marks.degraded))
		return;

	struct rank *rank =
		strcmp(line->node, census->node) == 0 ? &census->own : LIST_APPEND(&census->others);

	TEXT_FORMAT(rank->text, "%s %s", line->since, line->node);
}

static int count_after_waiting(const struct slurm *slurm, enum drain_kind kind, int64_t wait_ms,
			       struct drain_count *count, struct error *err)
{
	struct census census = { .node = slurm->config->node, .kind = kind };
	const struct portion limit =
		kind == DRAINS_PROBING ? slurm->config->probe.at_once : slurm->config->drain_limit;

	deadline_sleep_until(deadline_within(slurm->deadline, wait_ms));

	const int rc = slurm_each_reason(slurm, count_node, &census, err);

	*count = (struct drain_count){ .nodes = census.nodes,
				       .limit = policy_drain_limit(limit, census.nodes) };
	LIST_EACH (other, &census.others)
		count->ahead += !census.own.text[0] || strcmp(other->text, census.own.text) < 0;
	LIST_FREE(&census.others);
	return rc;
}

int drain_limit_count_before(const struct slurm *slurm, enum drain_kind kind,
			     struct drain_count *count, struct error *err)
{
	uint16_t random = 0;

	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) < 0)
		random = 0;
	return count_after_waiting(slurm, kind, random % JITTER_MS, count, err);
}

int drain_limit_count_after(const struct slurm *slurm, enum drain_kind kind,
			    struct drain_count *count, struct error *err)
{
	return count_after_waiting(slurm, kind, SAME_SECOND_MS, count, err);
}
