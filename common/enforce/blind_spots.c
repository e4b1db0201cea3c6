#include "enforce/blind_spots.h"

#include <string.h>

#include "base/text.h"

struct count {
	const struct blind_spots *earlier;
	struct blind_spots now;
	int64_t enough;
	const struct finding *first_lasting;
	size_t lasting;
};

static int64_t runs_of(const struct blind_spots *spots, const struct finding *finding)
{
	LIST_EACH (spot, spots)
		if (strcmp(spot->check, finding->check) == 0 &&
		    strcmp(spot->device, finding->device.name) == 0)
			return spot->runs;
	return 0;
}

static void count_findings(struct count *count, const struct findings *findings)
{
	LIST_EACH (finding, findings) {
		if (finding->status != STATUS_UNKNOWN || runs_of(&count->now, finding))
			continue;

		const int64_t before = runs_of(count->earlier, finding);
		struct blind_spot *spot = LIST_APPEND(&count->now);

		TEXT_COPY(spot->check, finding->check);
		TEXT_COPY(spot->device, finding->device.name);
		spot->runs = before < count->enough ? before + 1 : before;
		if (before == count->enough - 1 && !count->lasting++)
			count->first_lasting = finding;
	}
}

void blind_spots_count(struct blind_spots *spots, struct outcome *outcome,
		       const struct config *config)
{
	struct count count = { .earlier = spots, .enough = config->unknown_runs };

	count_findings(&count, &outcome->troubles);
	count_findings(&count, &outcome->findings);
	LIST_FREE(spots);
	*spots = count.now;
	if (!count.first_lasting)
		return;

	struct event *event = events_add(
		&outcome->events, "unknown", "%s on %s is unknown for %lld health runs: %s",
		count.first_lasting->check, config->node, (long long)count.enough,
		reason_describe(count.first_lasting).text);

	if (count.lasting > 1)
		TEXT_APPEND(event->text, "; %zu more", count.lasting - 1);
}
