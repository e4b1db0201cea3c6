#include "state/sweeps.h"

#include <string.h>

#include "model/benchmarks.h"

#define MOST_OF_A_KIND 5
#define MOST_SWEEPS 40

static bool same_load(const struct good_sweep *a, const struct good_sweep *b)
{
	return a->gpus == b->gpus && strcmp(a->model, b->model) == 0 &&
	       strcmp(a->engine, b->engine) == 0 && strcmp(a->software, b->software) == 0 &&
	       strcmp(a->library, b->library) == 0;
}

static bool same_kind(const struct good_sweep *a, const struct good_sweep *b)
{
	return a->bytes == b->bytes && same_load(a, b);
}

bool good_sweeps_have(const struct good_sweeps *sweeps, const struct good_sweep *like)
{
	LIST_EACH (kept, sweeps)
		if (same_load(kept, like))
			return true;
	return false;
}

void good_sweeps_add(struct good_sweeps *sweeps, const struct good_sweep *sweep)
{
	struct good_sweep *slowest = NULL;
	size_t alike = 0;

	LIST_EACH (kept, sweeps) {
		if (!same_kind(kept, sweep))
			continue;
		alike++;
		if (!slowest || kept->busbw_mb_s < slowest->busbw_mb_s)
			slowest = kept;
	}
	if (alike < MOST_OF_A_KIND)
		*LIST_APPEND(sweeps) = *sweep;
	else if (sweep->busbw_mb_s > slowest->busbw_mb_s)
		*slowest = *sweep;
	if (sweeps->count > MOST_SWEEPS)
		LIST_REMOVE_IF(oldest, sweeps, oldest == sweeps->items);
}

double good_sweeps_median(const struct good_sweeps *sweeps, const struct good_sweep *like)
{
	double figures[MOST_OF_A_KIND];
	size_t count = 0;

	LIST_EACH (kept, sweeps)
		if (same_kind(kept, like) && count < MOST_OF_A_KIND)
			figures[count++] = (double)kept->busbw_mb_s / 1000;
	return count ? cell_from(figures, count).median : 0;
}
