#include "policy/search.h"

#include "model/benchmarks.h"

#define FEWEST_WITNESSES 2

struct member_record {
	size_t meetings[MOST_ROUNDS];
	size_t count;
	bool good;
};

static bool is_bad(const struct search *search, const struct meeting *meeting)
{
	return meeting->end == MEETING_FAILED ||
	       (meeting->end == MEETING_MEASURED &&
		(meeting->figure < search->floor ||
		 meeting->figure < search->share * search->typical));
}

static const struct meeting *meeting_of(const struct search *search, size_t member, size_t index)
{
	return &search->meetings.items[search->records[member].meetings[index]];
}

static size_t partner_in(const struct meeting *meeting, size_t member)
{
	return meeting->members[meeting->members[0] == member];
}

static size_t ring_rounds(size_t members)
{
	return members < 3 ? members / 2 : 2 + members % 2;
}

/* The upper quartile, as one bad member of three or four spoils half of the meetings or more. Only
 * the neighbours' meetings count, since the later ones are chosen for their suspects. */
static double typical_figure(const struct search *search)
{
	double *figures = must_allocate(calloc(search->members + 1, sizeof(*figures)));
	double typical = 0;
	size_t count = 0;

	for (size_t i = 0; i < search->meetings.count && i < search->members; i++)
		if (search->meetings.items[i].end == MEETING_MEASURED)
			figures[count++] = search->meetings.items[i].figure;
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
			record->good |= meeting_of(search, member, i)->end == MEETING_MEASURED &&
					!is_bad(search, meeting_of(search, member, i));
		search->good_members += record->good;
	}
}

size_t search_witnesses(const struct search *search, size_t member)
{
	size_t witnesses = 0;

	for (size_t i = 0; i < search->records[member].count; i++) {
		const struct meeting *meeting = meeting_of(search, member, i);

		witnesses += is_bad(search, meeting) &&
			     search->records[partner_in(meeting, member)].good;
	}
	return witnesses;
}

enum member_verdict search_verdict(const struct search *search, size_t member)
{
	const size_t witnesses = search_witnesses(search, member);

	if (search->records[member].good)
		return MEMBER_GOOD;
	return witnesses >= FEWEST_WITNESSES &&
			       (witnesses >= search->proof || witnesses == search->good_members)
		       ? MEMBER_BAD
		       : MEMBER_UNDECIDED;
}

static void arrange(struct search *search, size_t a, size_t b)
{
	struct meeting *meeting = LIST_APPEND(&search->meetings);

	for (size_t side = 0; side < 2; side++) {
		struct member_record *record = &search->records[side ? b : a];

		meeting->members[side] = side ? b : a;
		record->meetings[record->count++] = search->meetings.count - 1;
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

static bool have_met(const struct search *search, size_t member, size_t other)
{
	for (size_t i = 0; i < search->records[member].count; i++)
		if (meeting_of(search, member, i)->end != MEETING_VOID &&
		    partner_in(meeting_of(search, member, i), member) == other)
			return true;
	return false;
}

/* A member whose tests do not start is not worth every round. */
static bool is_suspect(const struct search *search, size_t member)
{
	size_t voids = 0;

	for (size_t i = 0; i < search->records[member].count; i++)
		voids += meeting_of(search, member, i)->end == MEETING_VOID;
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
			    !have_met(search, suspect, partner)) {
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
	const size_t before = search->meetings.count;

	if (!search->records)
		search->records =
			must_allocate(calloc(search->members + 1, sizeof(*search->records)));
	take_stock(search);
	if (search->rounds < ring_rounds(search->members))
		plan_neighbours(search);
	else if (search->rounds < MOST_ROUNDS && search->good_members)
		plan_suspects(search);
	search->rounds += search->meetings.count > before;
	return search->meetings.count - before;
}

struct meeting *search_round(const struct search *search, size_t planned)
{
	return search->meetings.items + search->meetings.count - planned;
}

static double merit(const struct meeting *meeting)
{
	if (meeting->end == MEETING_MEASURED)
		return meeting->figure;
	return meeting->end == MEETING_FAILED ? -1 : -2;
}

const struct meeting *search_best(const struct search *search, size_t member)
{
	const struct meeting *best = NULL;

	for (size_t i = 0; i < search->records[member].count; i++)
		if (!best || merit(meeting_of(search, member, i)) > merit(best))
			best = meeting_of(search, member, i);
	return best;
}

bool search_is_bad_path(const struct search *search, const struct meeting *meeting)
{
	return is_bad(search, meeting) &&
	       search_verdict(search, meeting->members[0]) != MEMBER_BAD &&
	       search_verdict(search, meeting->members[1]) != MEMBER_BAD;
}

void search_free(struct search *search)
{
	LIST_FREE(&search->meetings);
	free(search->records);
	search->records = NULL;
}

void measurement_to_meeting(const struct measurement *measured, struct meeting *meeting)
{
	meeting->figure = measured->figure;
	if (measured->end == LOAD_NOT_RUN)
		meeting->end = MEETING_VOID;
	else
		meeting->end = measured->end == LOAD_OK ? MEETING_MEASURED : MEETING_FAILED;
}
