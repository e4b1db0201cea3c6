#include "enforce/drain_limit.h"

#include <string.h>

#include "base/text.h"
#include "policy/policy.h"

/* Slurm stamps a reason in whole seconds. */
#define SAME_SECOND_MS 1100
/* A round: count, look, drain. It is timed by the count, as each is one call. */
#define CALLS_IN_ROUND 3
#define ROUND_MARGIN_MS 250
/* After the last count: look, drain, count, look, withdraw. */
#define CALLS_TO_FINISH 5
/* Two health runs, at the usual interval. */
#define SAME_CAUSE_S 600

struct peer {
	char name[HOST_NAME_MAX + 1];
	uint64_t kind;
	uint64_t fault;
	int64_t since;
	bool powered;
	bool counts;   /* against the limit */
	bool may_join; /* those that count */
};

struct roll {
	enum drain_kind kind;
	LIST_OF(struct peer);
};

/* FNV-1a, with a last mix so that names which differ in one digit lie far apart. */
static uint64_t hash(const char *text)
{
	uint64_t value = 0xcbf29ce484222325U;

	for (; *text; text++)
		value = (value ^ (unsigned char)*text) * 0x100000001b3U;
	value = (value ^ value >> 32) * 0xd6e8feb86659fd93U;
	return value ^ value >> 32;
}

/* Without its figures, which differ from node to node, as the device's number does. */
static uint64_t hash_fault(struct reason fault)
{
	text_drop_digits(fault.text);
	return hash(fault.text);
}

static bool counts_against(enum drain_kind kind, const struct slurm_node *node,
			   const struct reason_marks *marks)
{
	if (kind == DRAINS_PROBING)
		return node->probing;
	return node->drained && (kind == DRAINS_DEGRADED ? marks->degraded : marks->reboot_asked);
}

static void add_peer(void *context, const char *name, const struct slurm_node *node)
{
	struct roll *roll = context;
	struct peer *peer = LIST_APPEND(roll);
	const struct reason_parts reason = reason_parse(node->reason);

	TEXT_COPY(peer->name, name);
	peer->kind = hash(node->gres);
	peer->fault = hash_fault(reason.fault);
	peer->since = node->reason_time;
	peer->powered = !node->powered_down;
	peer->counts = counts_against(roll->kind, node, &reason.marks);
	peer->may_join = !peer->counts && !node->down && !node->in_transition &&
			 (!node->drained ||
			  (roll->kind == DRAINS_REBOOTING && reason_is_ours(node->reason)));
}

static bool precedes(const struct peer *other, const struct peer *own)
{
	if (!own->counts)
		return true;
	return other->since != own->since ? other->since < own->since
					  : strcmp(other->name, own->name) < 0;
}

static struct portion limit_of(const struct config *config, enum drain_kind kind)
{
	if (kind == DRAINS_PROBING)
		return config->probe.at_once;
	return kind == DRAINS_DEGRADED ? config->drain_limit : config->reboot_limit;
}

/* A drained node counts even when Slurm has powered it down, or its place would go to another.
 * `place` is the node's among those that could yet join the drained ones. That order is shuffled,
 * as neighbours fail together. */
static int take_census(const struct slurm *slurm, enum drain_kind kind, struct drain_count *count,
		       int64_t *place, struct error *err)
{
	const uint64_t own_lot = hash(slurm->config->node);
	struct drain_census *census = &count->census;
	struct roll roll = { .kind = kind };
	struct peer own = { .counts = false };
	const int rc = slurm_each_node(slurm, add_peer, &roll, err);

	*count = (struct drain_count){ .census.nodes = (int64_t)roll.count };
	*place = 0;
	LIST_EACH (peer, &roll)
		if (strcmp(peer->name, slurm->config->node) == 0)
			own = *peer;
	LIST_EACH (peer, &roll) {
		count->shared_cause |= peer->counts && own.counts && peer->fault == own.fault &&
				       llabs(peer->since - own.since) <= SAME_CAUSE_S &&
				       strcmp(peer->name, own.name) != 0;
		if (peer->kind != own.kind)
			continue;
		census->peers += peer->powered;
		census->ahead += peer->counts && precedes(peer, &own);
		*place += peer->may_join && hash(peer->name) < own_lot;
	}
	LIST_FREE(&roll);
	count->limit = policy_drain_limit(limit_of(slurm->config, kind), census->peers);
	count->may_go = rc == 0 && census->ahead < count->limit;
	return rc;
}

static int64_t round_of(int64_t place, int64_t room)
{
	int64_t round = 0;

	for (int64_t admitted = room; admitted <= place; admitted *= 2)
		round++;
	return round;
}

int drain_limit_await_turn(const struct slurm *slurm, enum drain_kind kind,
			   const struct drain_census *last, struct drain_count *count,
			   struct error *err)
{
	struct drain_census before = last ? *last : (struct drain_census){ .rounds = 0 };

	for (bool waited = false;; waited = true) {
		const struct deadline began = deadline_in(0);
		int64_t place = 0;

		if (take_census(slurm, kind, count, &place, err) < 0)
			return -1;

		const int64_t ahead = count->census.ahead;
		const int64_t arrived = ahead - before.ahead;

		/* This round is as large as all before it, so as many again may be under way. */
		if (!count->may_go || (waited && ahead + arrived < count->limit))
			return 0;

		const int64_t call_ms = deadline_in(0).at_ms - began.at_ms;
		const int64_t round_ms = CALLS_IN_ROUND * call_ms + ROUND_MARGIN_MS;
		const int64_t spare_ms =
			deadline_left(slurm->deadline) - CALLS_TO_FINISH * call_ms - SAME_SECOND_MS;
		const int64_t over = !waited && arrived <= 0 ? before.rounds : 0;
		const int64_t rounds = round_of(place, count->limit - ahead) - over;

		if (rounds <= 0 && spare_ms >= 0)
			return 0;
		if (spare_ms < 0 || rounds * round_ms + call_ms > spare_ms) {
			/* The next run starts with the first round that this one has no time for.
			 */
			count->census.rounds =
				spare_ms < 0 ? over : over + 1 + (spare_ms - call_ms) / round_ms;
			count->may_go = false;
			return 0;
		}
		before = count->census;
		deadline_sleep_until(deadline_in(rounds * round_ms));
	}
}

int drain_limit_count_after(const struct slurm *slurm, enum drain_kind kind,
			    struct drain_count *count, struct error *err)
{
	struct slurm counting = *slurm;
	int64_t place = 0;

	deadline_sleep_until(deadline_within(deadline_share(slurm->deadline, 50), SAME_SECOND_MS));
	counting.deadline = deadline_share(slurm->deadline, 40);
	return take_census(&counting, kind, count, &place, err);
}
