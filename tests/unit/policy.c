/* The policy in the Slurm states that a test cluster does not easily reach. */
#include "policy/policy.h"

#include "base/duration.h"
#include "base/text.h"
#include "policy/schedule.h"
#include "unit.h"

#define OURS "gpu-nhc: gpu3 lost (0000:5d:00.0); reboot"

static struct slurm_node node_from(const char *gres, const char *flags, const char *reason)
{
	struct slurm_node node = { 0 };
	char line[256];

	TEXT_FORMAT(line, "   Gres=%s", gres);
	slurm_node_parse_line(&node, line);
	TEXT_FORMAT(line, "   State=%s ThreadsPerCore=1", flags);
	slurm_node_parse_line(&node, line);
	TEXT_FORMAT(line, "   Reason=%s [root@2026-01-01T00:00:00]", reason);
	if (reason[0])
		slurm_node_parse_line(&node, line);
	return node;
}

static enum node_action decide(bool broken, const char *flags, const char *reason)
{
	struct fault fault = {
		.finding = { .check = "gpu.ecc", .severity = SEVERITY_BROKEN, .message = "bad" }
	};
	const struct state state = { .clean_runs = 2,
				     .drain.reason = OURS,
				     .faults = { &fault, broken, 1 } };
	const struct config config = { .clean_runs = 2 };
	const struct slurm_node node = node_from("(null)", flags, reason);

	return policy_for_node(&state, &node, &config, true).action;
}

TEST(a_node_in_service_or_under_our_drain_is_acted_on)
{
	assert_int_equal(decide(true, "MIXED+COMPLETING", ""), NODE_DRAIN);
	assert_int_equal(decide(true, "IDLE+MAINTENANCE+RESERVED", ""), NODE_DRAIN);
	assert_int_equal(decide(true, "IDLE", "left over from a drain"), NODE_DRAIN);
	assert_int_equal(decide(true, "ALLOCATED+DRAIN", OURS), NODE_REWORD);
	assert_int_equal(decide(false, "IDLE+DRAIN+NOT_RESPONDING", OURS), NODE_UNDRAIN);
}

TEST(only_slurms_own_words_over_our_reason_leave_the_drain_ours)
{
	const char *const slurms[] = {
		"gres/gpu count reported lower than configured (7 < 8)",
		"gres/gpu:h100 count too low (3 < 4), Low CPUs : reboot issued",
		"Low socket*core*thread count, Low RealMemory (reported:900 < 100.00% of "
		"configured:1000)",
	};
	const char *const admins[] = {
		"gres/gpu count reported lower than configured (7 < 8), ticket 7",
		"gres/gpu count reported lower than configured (7 < 8) (ticket 7)",
		"gres/gpu count too low (3 < 4) : ticket 7",
		"gres/gpu count is wrong",
		"",
	};

	for (size_t i = 0; i < ARRAY_SIZE(slurms); i++) {
		assert_int_equal(decide(false, "IDLE+DRAIN", slurms[i]), NODE_UNDRAIN);
		assert_int_equal(decide(true, "IDLE+DRAIN", slurms[i]), NODE_REWORD);
		assert_int_equal(decide(false, "IDLE+DRAIN+INVALID_REG", slurms[i]), NODE_LEAVE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(admins); i++)
		assert_int_equal(decide(false, "IDLE+DRAIN", admins[i]), NODE_LEAVE);
}

TEST(a_node_that_is_down_or_changing_state_is_never_touched)
{
	const char *const states[] = {
		"DOWN",
		"DOWN*+DRAIN",
		"IDLE+FAIL",
		"IDLE+POWERING_UP",
		"IDLE+DRAIN+POWERING_DOWN",
		"IDLE+CLOUD+POWERED_DOWN",
		"DOWN+DRAIN+REBOOT_ISSUED",
		"IDLE+DRAIN+INVALID_REG",
	};

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		assert_int_equal(decide(true, states[i], ""), NODE_LEAVE);
		assert_int_equal(decide(false, states[i], OURS), NODE_LEAVE);
	}
}

TEST(a_pending_reboot_and_a_foreign_reason_stay)
{
	assert_int_equal(decide(false, "MIXED+DRAIN+REBOOT_REQUESTED", OURS), NODE_LEAVE);
	assert_int_equal(decide(true, "MIXED+DRAIN+REBOOT_REQUESTED", "Reboot ASAP"), NODE_LEAVE);
	assert_int_equal(decide(true, "MIXED+REBOOT_REQUESTED", "kernel update"), NODE_LEAVE);
	assert_int_equal(decide(true, "IDLE+DRAIN", "Prolog error"), NODE_LEAVE);
	assert_int_equal(decide(false, "IDLE+DRAIN", "NHC: gpu-nhc: quoted"), NODE_LEAVE);
}

TEST(gres_counts_gpus_of_every_type_and_nothing_else)
{
	assert_int_equal(node_from("gpu:a100:2(S:0,1),gpu:h100:no_consume:4,shard:64", "IDLE", "")
				 .gpus.value,
			 6);
	assert_int_equal(node_from("gpu,gpumem:8", "IDLE", "").gpus.value, 1);
	assert_int_equal(node_from("(null)", "IDLE", "").gpus.state, FACT_ABSENT);
}

TEST(only_scontrols_stamp_is_cut_from_a_reason)
{
	assert_string_equal(node_from("", "IDLE+DRAIN", "gpu-nhc: x [degraded]").reason,
			    "gpu-nhc: x [degraded]");
}

TEST(a_share_of_the_cluster_is_at_least_two_nodes)
{
	assert_int_equal(policy_drain_limit((struct portion){ 10, true }, 5), 2);
	assert_int_equal(policy_drain_limit((struct portion){ 10, true }, 1009), 100);
	assert_int_equal(policy_drain_limit((struct portion){ 1, false }, 1009), 1);
}

#define NOW ((int64_t)1800000000)

static const struct state owing = { .schedule = { .gpu_test_owed = true, .sweep_owed = true },
				    .drain.reason = OURS };
static const struct config unset = { .mode = MODE_ENFORCE };

static enum test_occasion occasion_of(const struct state *state, const char *flags,
				      const char *reason)
{
	const struct slurm_node node = node_from("gpu:8", flags, reason);

	return policy_test_occasion(state, &node, &unset, &(struct host){ .boot_id = "" }, NOW);
}

static bool sweep_is_due(const char *flags)
{
	return occasion_of(&owing, flags, OURS) == TEST_BEFORE_RETURN;
}

static bool return_waits(const struct config *config, const char *flags, const char *reason)
{
	const struct slurm_node node = node_from("gpu:8", flags, reason);

	return policy_return_awaits_test(&owing, &node, config);
}

TEST(a_return_waits_only_for_a_test_that_will_come)
{
	static struct config config = { .mode = MODE_ENFORCE };

	assert_true(return_waits(&config, "IDLE+DRAIN", "gpu-nhc: gpu0 x [degraded]"));
	assert_true(return_waits(&config, "MIXED+DRAIN", "gpu-nhc: gpu0 x"));
	assert_false(return_waits(&config, "MIXED+DRAIN", "gpu-nhc: gpu0 x [degraded]"));
	assert_false(return_waits(&config, "IDLE+DRAIN+RESERVED", "gpu-nhc: gpu0 x"));
	config.probe.interval_s = fact_of(0);
	assert_false(return_waits(&config, "IDLE+DRAIN", "gpu-nhc: gpu0 x"));
	config.probe.before_resume = fact_of(true);
	assert_true(return_waits(&config, "MIXED+DRAIN", "gpu-nhc: gpu0 x [degraded]"));
}

TEST(a_clock_that_is_set_back_puts_no_test_off_for_long)
{
	struct state state = { .schedule = { .tried_at = NOW + 60 } };

	assert_int_equal(occasion_of(&state, "IDLE", ""), TEST_NOT_DUE);
	state.schedule.tried_at = state.schedule.not_before = NOW + 30 * DAY_S;
	assert_int_equal(occasion_of(&state, "IDLE", ""), TEST_ROUTINE);
}

TEST(nodes_that_are_due_together_keep_to_the_limit_and_to_their_turns)
{
	static const struct config config = { .probe.at_once = { 2, true } };
	const struct test_schedule never = { .tried_at = 0 };
	const struct test_schedule on_time = { .tried_at = NOW - DAY_S - 300 };
	int in_run[50] = { 0 };

	for (struct test_queue queue = { 0, 5000, 300 }; queue.rank < queue.nodes; queue.rank++) {
		const int64_t run = policy_test_turn_s(&never, &config, &queue, NOW) / 300;

		assert_in_range(run, 0, ARRAY_SIZE(in_run) - 1);
		assert_in_range(++in_run[run], 1, 100);
		assert_int_equal(policy_test_turn_s(&on_time, &config, &queue, NOW), 0);
	}
	assert_in_range(
		policy_test_turn_s(&never, &config, &(struct test_queue){ 49, 5000, 7200 }, NOW), 1,
		DAY_S - 1);
}

TEST(no_sweep_starts_on_a_node_that_is_spoken_for)
{
	assert_true(sweep_is_due("IDLE+DRAIN"));
	assert_false(sweep_is_due("IDLE+DRAIN+PLANNED"));
	assert_false(sweep_is_due("IDLE+DRAIN+RESERVED"));
	assert_false(sweep_is_due("IDLE+DRAIN+COMPLETING"));
	assert_false(sweep_is_due("IDLE+DRAIN+POWERING_DOWN"));
}

RUN_TESTS(cmocka_unit_test(a_return_waits_only_for_a_test_that_will_come),
	  cmocka_unit_test(a_clock_that_is_set_back_puts_no_test_off_for_long),
	  cmocka_unit_test(nodes_that_are_due_together_keep_to_the_limit_and_to_their_turns),
	  cmocka_unit_test(no_sweep_starts_on_a_node_that_is_spoken_for),
	  cmocka_unit_test(a_node_in_service_or_under_our_drain_is_acted_on),
	  cmocka_unit_test(only_slurms_own_words_over_our_reason_leave_the_drain_ours),
	  cmocka_unit_test(a_node_that_is_down_or_changing_state_is_never_touched),
	  cmocka_unit_test(a_pending_reboot_and_a_foreign_reason_stay),
	  cmocka_unit_test(gres_counts_gpus_of_every_type_and_nothing_else),
	  cmocka_unit_test(only_scontrols_stamp_is_cut_from_a_reason),
	  cmocka_unit_test(a_share_of_the_cluster_is_at_least_two_nodes))
