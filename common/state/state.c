#include "state/state.h"

#include <string.h>

#include "base/child.h"
#include "base/text.h"

void state_free(struct state *state)
{
	LIST_FREE(&state->inventory);
	LIST_FREE(&state->faults);
	LIST_FREE(&state->counters);
	LIST_FREE(&state->stuck);
}

void state_enter_boot(struct state *state, const char *boot_id)
{
	if (!boot_id[0] || strcmp(state->boot_id, boot_id) == 0)
		return;
	/* A run that could not read the boot id saw no reboot that we know of. */
	if (state->boot_id[0]) {
		if (fact_measured(state->log_cursor))
			state->log_cursor = fact_of(0);
		state->clean_runs = 0;
		state->drain.refused_at_s = fact_absent();
		state->counters.count = 0;
		state->stuck.count = 0;
		faults_after_reboot(&state->faults);
	}
	TEXT_COPY(state->boot_id, boot_id);
}

static struct counter *find_counter(const struct state *state, const struct device *device,
				    const char *name)
{
	LIST_EACH (counter, &state->counters)
		if (strcmp(counter->name, name) == 0 && device_same_place(&counter->device, device))
			return counter;
	return NULL;
}

const struct counter *state_counter(const struct state *state, const struct device *device,
				    const char *name)
{
	const struct counter *counter = find_counter(state, device, name);

	return counter && !device_other_part(&counter->device, device) ? counter : NULL;
}

void state_set_counter(struct state *state, const struct counter *reading)
{
	struct counter *counter = find_counter(state, &reading->device, reading->name);

	if (!counter)
		counter = LIST_APPEND(&state->counters);
	*counter = *reading;
	counter->device.serial[0] = counter->device.slot[0] = '\0';
	counter->device.module = fact_absent();
}

static bool still_stuck(const struct stuck_reader *reader)
{
	const int64_t start_time = process_start_time((pid_t)reader->pid);

	return start_time >= 0 && start_time == reader->start_time;
}

const struct stuck_reader *state_stuck_reader(const struct state *state, const char *name)
{
	LIST_EACH (reader, &state->stuck)
		if (strcmp(reader->name, name) == 0 && still_stuck(reader))
			return reader;
	return NULL;
}

void state_update_stuck(struct state *state, const struct stuck_readers *fresh)
{
	/* By index and by value, as `fresh` may be the state's own list. */
	for (size_t i = 0, count = fresh->count; i < count; i++) {
		const struct stuck_reader reader = fresh->items[i];

		if (!state_stuck_reader(state, reader.name))
			*LIST_APPEND(&state->stuck) = reader;
	}
	LIST_REMOVE_IF(reader, &state->stuck, !still_stuck(reader));
}
