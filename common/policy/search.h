/* Finding the bad ones among nodes, GPUs or ports that can only be tested in pairs.
 *
 * Each member first meets both of its neighbours. One good result clears it. The others then meet
 * cleared members, and are blamed only if they are bad with enough of those. The pairs of a round
 * are disjoint, and the rounds do not grow with the number of members. */
#pragma once

#include <stdbool.h>

#include "base/list.h"
#include "model/load.h"

#define MOST_ROUNDS 11

/* For nodes. On a real fabric a sound host was bad with 3 of 16 partners, and 7% of all pairs were:
 * at that rate six in a row befall one host in eight million. */
#define PROOF_FOR_NODES 6
#define SHARE_FOR_NODES 0.75

enum meeting_end {
	MEETING_VOID, /* the test did not run, which says nothing of either member */
	MEETING_MEASURED,
	MEETING_FAILED,
};

struct meeting {
	size_t members[2];
	enum meeting_end end;
	double figure;
};

/* Set the first four, and zero the rest. */
struct search {
	size_t members;
	size_t proof; /* so many good partners, or all there are, and at least two */
	double floor; /* a figure below it is bad */
	double share; /* so is one below this share of the typical figure */

	struct {
		LIST_OF(struct meeting);
	} meetings;
	size_t rounds;
	double typical;
	size_t good_members;
	struct member_record *records;
};

/* Append the next round's meetings, and return how many there are; 0 at the end. The caller fills
 * in their results, from search_round on. */
size_t search_plan_round(struct search *search);
struct meeting *search_round(const struct search *search, size_t planned);

/* A load that did not run makes the meeting void. */
void measurement_to_meeting(const struct measurement *measured, struct meeting *meeting);

/* The rest is for a search that has ended. */
enum member_verdict { MEMBER_UNDECIDED, MEMBER_GOOD, MEMBER_BAD };

enum member_verdict search_verdict(const struct search *search, size_t member);

/* How many good partners the member was bad with. */
size_t search_witnesses(const struct search *search, size_t member);

/* The member's best figure, or else a meeting that failed, or else a void one; NULL if it had none.
 */
const struct meeting *search_best(const struct search *search, size_t member);

/* Whether the meeting was bad, and no member that is blamed explains that. */
bool search_is_bad_path(const struct search *search, const struct meeting *meeting);

void search_free(struct search *search);
