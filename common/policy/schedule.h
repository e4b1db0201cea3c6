/* When the health program starts its load tests. Pure functions. */
#pragma once

#include "cluster/node.h"
#include "config/config.h"

enum test_occasion {
	TEST_NOT_DUE,
	TEST_ROUTINE,       /* in service, and probe.interval is over */
	TEST_OWED,          /* in service, with a GPU that is new or has had a fault */
	TEST_BEFORE_RETURN, /* drained, and nothing else keeps it so */
	TEST_AGAIN,         /* drained for nothing but these tests */
};

/* Whether the tests can run is not asked here. `now` is wall-clock seconds. */
enum test_occasion policy_test_occasion(const struct state *state, const struct slurm_node *node,
					const struct config *config, const struct host *host,
					int64_t now);

/* Whether a node that is otherwise fit to return waits for the tests that it owes. */
bool policy_return_awaits_test(const struct state *state, const struct slurm_node *node,
			       const struct config *config);

/* How long it waits after a try that does not count. */
int64_t policy_test_retry_s(const struct config *config);

/* A node's place in the cluster, and how often its health program runs. */
struct test_queue {
	int64_t rank;
	int64_t nodes;
	int64_t health_interval_s;
};

/* How long a routine test that drains nothing is put off, so that nodes which are due together
 * keep to probe.at_once without asking the controller. 0 for not at all. */
int64_t policy_test_turn_s(const struct test_schedule *schedule, const struct config *config,
			   const struct test_queue *queue, int64_t now);
