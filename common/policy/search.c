#include "policy/search.h"

#include "model/benchmarks.h"

#define FEWEST_GOOD_PARTNERS 2

struct member_record {
	size_t pair_tests[MOST_ROUNDS];
	size_t count;
	bool good;
};

static bool is_bad(const struct search *search, const struct pair_test *pair_test)
{
	return pair_test->end == PAIR_TEST_FAILED ||
	       (pair_test->end == PAIR_TEST_MEASURED &&
		(pair_test->figure < search->floor ||
		 pair_test->figure < search->share * search->typical));
}

static const struct pair_test *pair_test_of(const struct search *search, size_t member,
					    size_t index)
{
	return &search->pair_tests.items[search->records[member].pair_tests[index]];
}

static size_t partner_in(const struct pair_test *pair_test, size_t member)
{
	return pair_test->members[pair_test->members[0] == member];
}

static size_t ring_rounds(size_t members)
{
	return members < 3 ? members / 2 : 2 + members % 2;
}

/* The upper quartile, as one bad member of three or four spoils half of the pair tests or more.
 * Only the neighbours' pair tests count, since the later ones are chosen for their suspects. */
static double typical_figure(const struct search *search)
{
	double *figures = must_allocate(calloc(search->members + 1, sizeof(*figures)));
	double typical = 0;
	size_t count = 0;

	for (size_t i = 0; i < search->pair_tests.count && i < search->members; i++)
		if (search->pair_tests.items[i].end == PAIR_TEST_MEASURED)
			figures[count++] = search->pair_tests.items[i].figure;
	if (count) {
		cell_from(figures, count);
		typical = figures[count * 3 / 4];
	}
	free(figures);
	return typical;
}

static void take_stock(struct search *search)
{
	search->typical = typical_figure(search);
	search->good_members = 0;
	for (size_t member = 0; member < search->members; member++) {
		struct member_record *record = &search->records[member];

		record->good = false;
		for (size_t i = 0; i < record->count; i++)
			record->good |=
				pair_test_of(search, member, i)->end == PAIR_TEST_MEASURED &&
				!is_bad(search, pair_test_of(search, member, i));
		search->good_members += record->good;
	}
}

size_t search_good_partners(const struct search *search, size_t member)
{
	size_t good_partners = 0;

	for (size_t i = 0; i < search->records[member].count; i++) {
		const struct pair_test *pair_test = pair_test_of(search, member, i);

		good_partners += is_bad(search, pair_test) &&
				 search->records[partner_in(pair_test, member)].good;
	}
	return good_partners;
}

enum member_verdict search_verdict(const struct search *search, size_t member)
{
	const size_t good_partners = search_good_partners(search, member);

	if (search->records[member].good)
		return MEMBER_GOOD;
	return good_partners >= FEWEST_GOOD_PARTNERS && (good_partners >= search->proof ||
							 good_partners == search->good_members)
		       ? MEMBER_BAD
		       : MEMBER_UNDECIDED;
}

static void arrange(struct search *search, size_t a, size_t b)
{
	struct pair_test *pair_test = LIST_APPEND(&search->pair_tests);

	for (size_t side = 0; side < 2; side++) {
		struct member_record *record = &search->records[side ? b : a];

		pair_test->members[side] = side ? b : a;
		record->pair_tests[record->count++] = search->pair_tests.count - 1;
	}
}

static void plan_neighbours(struct search *search)
{
	const size_t last = search->members - 1;

	for (size_t a = search->rounds; search->rounds < 2 && a < last; a += 2)
		arrange(search, a, a + 1);
	if (last > 1 && search->rounds + 1 == ring_rounds(search->members))
		arrange(search, last, 0);
}

static bool were_paired(const struct search *search, size_t member, size_t other)
{
	for (size_t i = 0; i < search->records[member].count; i++)
		if (pair_test_of(search, member, i)->end != PAIR_TEST_VOID &&
		    partner_in(pair_test_of(search, member, i), member) == other)
			return true;
	return false;
}

/* A member whose tests do not start is not worth every round. */
static bool is_suspect(const struct search *search, size_t member)
{
	size_t voids = 0;

	for (size_t i = 0; i < search->records[member].count; i++)
		voids += pair_test_of(search, member, i)->end == PAIR_TEST_VOID;
	return search_verdict(search, member) == MEMBER_UNDECIDED && voids < 3;
}

/* Each round looks further off, so that a suspect's partners do not all share a switch. */
static void plan_suspects(struct search *search)
{
	const size_t count = search->members;
	bool *taken = must_allocate(calloc(count, sizeof(*taken)));

	for (size_t suspect = 0; suspect < count; suspect++) {
		if (!is_suspect(search, suspect))
			continue;
		for (size_t step = 0; step < count; step++) {
			const size_t partner =
				(suspect + search->rounds * count / MOST_ROUNDS + step) % count;

			if (!taken[partner] && search->records[partner].good &&
			    !were_paired(search, suspect, partner)) {
				taken[partner] = true;
				arrange(search, suspect, partner);
				break;
			}
		}
	}
	free(taken);
}

size_t search_plan_round(struct search *search)
{
	const size_t before = search->pair_tests.count;

	if (!search->records)
		search->records =
			must_allocate(calloc(search->members + 1, sizeof(*search->records)));
	take_stock(search);
	if (search->rounds < ring_rounds(search->members))
		plan_neighbours(search);
	else if (search->rounds < MOST_ROUNDS && search->good_members)
		plan_suspects(search);
	search->rounds += search->pair_tests.count > before;
	return search->pair_tests.count - before;
}

struct pair_test *search_round(const struct search *search, size_t planned)
{
	return search->pair_tests.items + search->pair_tests.count - planned;
}

static double merit(const struct pair_test *pair_test)
{
	if (pair_test->end == PAIR_TEST_MEASURED)
		return pair_test->figure;
	return pair_test->end == PAIR_TEST_FAILED ? -1 : -2;
}

const struct pair_test *search_best(const struct search *search, size_t member)
{
	const struct pair_test *best = NULL;

	for (size_t i = 0; i < search->records[member].count; i++)
		if (!best || merit(pair_test_of(search, member, i)) > merit(best))
			best = pair_test_of(search, member, i);
	return best;
}

bool search_is_bad_path(const struct search *search, const struct pair_test *pair_test)
{
	return is_bad(search, pair_test) &&
	       search_verdict(search, pair_test->members[0]) != MEMBER_BAD &&
	       search_verdict(search, pair_test->members[1]) != MEMBER_BAD;
}

void search_free(struct search *search)
{
	LIST_FREE(&search->pair_tests);
	free(search->records);
	search->records = NULL;
}

void measurement_to_pair_test(const struct measurement *measured, struct pair_test *pair_test)
{
	pair_test->figure = measured->figure;
	if (measured->end == LOAD_NOT_RUN)
		pair_test->end = PAIR_TEST_VOID;
	else
		pair_test->end = measured->end == LOAD_OK ? PAIR_TEST_MEASURED : PAIR_TEST_FAILED;
}
