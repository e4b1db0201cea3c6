/* The search for bad members, on simulated fabrics. */
#include "policy/search.h"
#include "unit.h"

#define NODES 1000

struct fabric {
	size_t members;
	bool bad[NODES];
	unsigned int bad_paths_percent;
	uint64_t seed;
};

/* The same for the same key, from 0 to 9999. */
static unsigned int chance(const struct fabric *fabric, uint64_t key)
{
	uint64_t mixed = key + fabric->seed * 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 29) * 0x94d049bb133111eb;
	return (unsigned int)((mixed >> 32) % 10000);
}

/* A bad path is bad each time, half of them by failing. Every figure varies by 10%. */
static void test_pair(const struct fabric *fabric, struct pair_test *pair_test, size_t round)
{
	const size_t a = pair_test->members[0];
	const size_t b = pair_test->members[1];
	const uint64_t path = a < b ? a * NODES + b : b * NODES + a;
	const unsigned int luck = chance(fabric, path);
	const bool bad_path = luck < 100 * fabric->bad_paths_percent;

	pair_test->end = bad_path && luck % 2 ? PAIR_TEST_FAILED : PAIR_TEST_MEASURED;
	pair_test->figure = 43 + chance(fabric, path + round * NODES * NODES) / 2000.0;
	if (bad_path || fabric->bad[a] || fabric->bad[b])
		pair_test->figure /= 2;
}

static struct search run_search(const struct fabric *fabric)
{
	struct search search = { fabric->members, PROOF_FOR_NODES, .share = SHARE_FOR_NODES };

	for (size_t planned; (planned = search_plan_round(&search));) {
		bool busy[NODES] = { false };

		for (size_t i = 0; i < planned; i++) {
			struct pair_test *pair_test = &search_round(&search, planned)[i];

			for (size_t side = 0; side < 2; side++) {
				assert_false(busy[pair_test->members[side]]);
				busy[pair_test->members[side]] = true;
			}
			test_pair(fabric, pair_test, search.rounds);
		}
	}
	return search;
}

static void assert_blames_exactly_the_bad(const struct fabric *fabric)
{
	struct search search = run_search(fabric);

	for (size_t i = 0; i < fabric->members; i++)
		assert_int_equal(search_verdict(&search, i) == MEMBER_BAD, fabric->bad[i]);
	assert_true(search.rounds <= MOST_ROUNDS);
	search_free(&search);
}

TEST(ten_bad_nodes_of_a_thousand_are_found_through_noisy_links)
{
	for (uint64_t seed = 1; seed <= 100; seed++) {
		struct fabric fabric = { NODES, .bad_paths_percent = 7, .seed = seed };

		for (uint64_t key = UINT32_MAX, count = 0; count < NODES / 100; key++) {
			count += !fabric.bad[chance(&fabric, key) % NODES];
			fabric.bad[chance(&fabric, key) % NODES] = true;
		}
		assert_blames_exactly_the_bad(&fabric);
	}
}

TEST(bad_paths_alone_blame_nobody_and_are_reported)
{
	const struct fabric fabric = { 17, .bad_paths_percent = 20, .seed = 3 };
	struct search search = run_search(&fabric);
	size_t paths = 0;

	LIST_EACH (pair_test, &search.pair_tests)
		paths += search_is_bad_path(&search, pair_test);
	assert_true(paths > 0);
	search_free(&search);
	for (uint64_t seed = 1; seed <= 1000; seed++)
		assert_blames_exactly_the_bad(
			&(struct fabric){ 17, .bad_paths_percent = 7, .seed = seed });
}

TEST(one_bad_member_is_found_wherever_it_is_among_three_or_more)
{
	for (size_t members = 3; members < 20; members++) {
		for (size_t bad = 0; bad < members; bad++) {
			struct fabric fabric = { members };

			fabric.bad[bad] = true;
			assert_blames_exactly_the_bad(&fabric);
		}
	}
}

TEST(two_members_cannot_blame_each_other)
{
	struct search search = run_search(&(struct fabric){ 2, .bad_paths_percent = 100 });

	assert_int_not_equal(search_verdict(&search, 0), MEMBER_BAD);
	assert_int_not_equal(search_verdict(&search, 1), MEMBER_BAD);
	search_free(&search);
}

RUN_TESTS(cmocka_unit_test(ten_bad_nodes_of_a_thousand_are_found_through_noisy_links),
	  cmocka_unit_test(bad_paths_alone_blame_nobody_and_are_reported),
	  cmocka_unit_test(one_bad_member_is_found_wherever_it_is_among_three_or_more),
	  cmocka_unit_test(two_members_cannot_blame_each_other))
