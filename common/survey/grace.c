#include "survey/grace.h"

#include <string.h>

#include "survey/condition.h"

/* The second reading that confirms a failure makes it five seconds. */
#define GRACE_MS 3800
#define LEFT_AFTER_KILL_MS 1500
#define POLL_MS 200

static bool is_occupied(const struct facts *facts, const struct finding *verdict)
{
	LIST_EACH (holder, &facts->holders)
		if (pci_same(holder->gpu, verdict->device.pci) && holder->kind != HOLDER_OTHER &&
		    holder->kind != HOLDER_KILLED)
			return true;
	return fact_true(facts_find_gpu(facts, verdict->device.pci)->health.unowned_mib);
}

static struct pci_set find_occupied(const struct survey *survey, const struct setup *setup,
				    const struct state *state)
{
	struct findings findings = { 0 };
	struct pci_set gpus = { 0 };

	survey_judge(survey, setup, state, &findings);
	LIST_EACH (finding, &findings)
		if (strcmp(finding->check, LEFTOVERS_CHECK) == 0 && finding->status != STATUS_OK &&
		    is_occupied(&survey->facts, finding))
			pci_set_add(&gpus, finding->device.pci);
	LIST_FREE(&findings);
	return gpus;
}

int64_t grace_wait(struct survey *survey, const struct setup *setup, const struct source *source,
		   const struct survey_request *request, struct deadline deadline)
{
	const struct deadline end = deadline_in(GRACE_MS);
	const struct deadline last_reading = deadline_in(GRACE_MS + deadline_left(deadline) / 2);
	struct selection again = { .gpus = find_occupied(survey, setup, source->earlier) };

	while (again.gpus.count && deadline_left(end)) {
		LIST_EACH (holder, &survey->facts.holders)
			if (holder->kind == HOLDER_LEFT && request->end_leftover &&
			    deadline_left(end) <= LEFT_AFTER_KILL_MS &&
			    request->end_leftover(holder))
				holder->kind = HOLDER_KILLED;
		deadline_sleep_until(deadline_within(end, POLL_MS));
		condition_read(source, &again, NULL, last_reading, last_reading);
		again.gpus = find_occupied(survey, setup, source->earlier);
	}
	return GRACE_MS - deadline_left(end);
}
