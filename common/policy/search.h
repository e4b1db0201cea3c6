/* Finding the bad ones among nodes, GPUs or ports that can only be tested in pairs.
 *
 * Each member is first tested with both of its neighbours. One good result clears it. The others
 * are then tested with cleared members, and are blamed only if they are bad with enough of those.
 * The pairs of a round are disjoint, and the rounds do not grow with the number of members. */
#pragma once

#include <stdbool.h>

#include "base/list.h"
#include "model/load.h"

#define MOST_ROUNDS 11

/* For nodes. On a real fabric a sound host was bad with 3 of 16 partners, and 7% of all pairs were:
 * at that rate six in a row befall one host in eight million. */
#define PROOF_FOR_NODES 6
#define SHARE_FOR_NODES 0.75

enum pair_test_end {
	PAIR_TEST_VOID, /* the test did not run, which says nothing of either member */
	PAIR_TEST_MEASURED,
	PAIR_TEST_FAILED,
};

struct pair_test {
	size_t members[2];
	enum pair_test_end end;
	double figure;
};

/* Set the first four, and zero the rest. */
struct search {
	size_t members;
	size_t proof; /* so many good partners, or all there are, and at least two */
	double floor; /* a figure below it is bad */
	double share; /* so is one below this share of the typical figure */

	struct {
		LIST_OF(struct pair_test);
	} pair_tests;
	size_t rounds;
	double typical;
	size_t good_members;
	struct member_record *records;
};

/* Append the next round's pair tests, and return how many there are; 0 at the end. The caller fills
 * in their results, from search_round on. */
size_t search_plan_round(struct search *search);
struct pair_test *search_round(const struct search *search, size_t planned);

/* A load that did not run makes the pair test void. */
void measurement_to_pair_test(const struct measurement *measured, struct pair_test *pair_test);

/* The rest is for a search that has ended. */
enum member_verdict { MEMBER_UNDECIDED, MEMBER_GOOD, MEMBER_BAD };

enum member_verdict search_verdict(const struct search *search, size_t member);

/* How many good partners the member was bad with. */
size_t search_good_partners(const struct search *search, size_t member);

/* The member's best figure, or else a pair test that failed, or else a void one; NULL if it had
 * none.
 */
const struct pair_test *search_best(const struct search *search, size_t member);

/* Whether the pair test was bad, and no member that is blamed explains that. */
bool search_is_bad_path(const struct search *search, const struct pair_test *pair_test);

void search_free(struct search *search);
