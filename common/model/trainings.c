#include "model/trainings.h"

#include <string.h>

double trainings_peer_rate(const struct trainings *all, size_t gpu)
{
	double rates[MOST_DEVICES];
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++)
		if (i != gpu && all->results[i].tokens_per_s > 0 &&
		    strcmp(all->gpus[i]->model, all->gpus[gpu]->model) == 0)
			rates[count++] = all->results[i].tokens_per_s;
	return count ? cell_from(rates, count).median : 0;
}
