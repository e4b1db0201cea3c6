#include "state/flickers.h"

#include <string.h>

#include "base/text.h"

/* Half an hour, at the usual interval. */
#define QUIET_RUNS_TO_FORGET 6

static struct flicker *find_or_add(struct flickers *flickers, const struct finding *finding)
{
	LIST_EACH (flicker, flickers)
		if (strcmp(flicker->check, finding->check) == 0 &&
		    device_same_place(&flicker->device, &finding->device))
			return flicker;

	struct flicker *flicker = LIST_APPEND(flickers);

	TEXT_COPY(flicker->check, finding->check);
	flicker->device = finding->device;
	flicker->quiet_runs = QUIET_RUNS_TO_FORGET;
	return flicker;
}

void flickers_count_health_run(struct flickers *flickers, struct faults *faults,
			       const struct findings *findings, const struct sighting *run)
{
	struct sighting at_once = *run;

	if (!run->counts)
		return;
	at_once.runs_to_open = 1;
	LIST_EACH (flicker, flickers)
		flicker->quiet_runs++;
	LIST_EACH (finding, findings) {
		if (finding->status != STATUS_FAIL || !finding_may_flicker(finding))
			continue;

		struct flicker *flicker = find_or_add(flickers, finding);

		flicker->onsets += flicker->quiet_runs > 1;
		flicker->quiet_runs = 0;
		if (flicker->onsets > run->runs_to_open)
			faults_open(faults, finding, &at_once);
	}
	LIST_REMOVE_IF(flicker, flickers, flicker->quiet_runs >= QUIET_RUNS_TO_FORGET);
}
