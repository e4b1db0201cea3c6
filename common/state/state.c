#include "state/state.h"

#include <string.h>
#include <time.h>

#include "base/child.h"
#include "base/proc_stat.h"
#include "base/text.h"

const char *const hold_names[] = { "none", "repeat_offender", "after_reboot", NULL };

#define EACH_LIST(X)      \
	X(offences)       \
	X(pauses)         \
	X(inventory)      \
	X(sel_conditions) \
	X(gpu_tests)      \
	X(site_passes)    \
	X(faults) X(blind_spots) X(flickers) X(user_xids) X(counters) X(stuck) X(good_sweeps)

void state_free(struct state *state)
{
#define FREE(list) LIST_FREE(&state->list);
	EACH_LIST(FREE)
}

static void *copy_items(const void *items, size_t size)
{
	return size ? memcpy(must_allocate(malloc(size)), items, size) : NULL;
}

void state_copy(struct state *to, const struct state *from)
{
	memcpy(to, from, sizeof(*to));
#define COPY(list)                                                                          \
	to->list.items =                                                                    \
		copy_items(from->list.items, from->list.count * sizeof(*from->list.items)); \
	to->list.capacity = to->list.count;
	EACH_LIST(COPY)
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
	return !size || memcmp(a, b, size) == 0;
}

bool state_is_untouched(const struct state *copy, const struct state *original)
{
	struct state shell;
	bool same = true;

	memcpy(&shell, copy, sizeof(shell));
#define COMPARE(list)                                                    \
	same = same && copy->list.count == original->list.count &&       \
	       same_bytes(copy->list.items, original->list.items,        \
			  copy->list.count * sizeof(*copy->list.items)); \
	shell.list.items = original->list.items;                         \
	shell.list.capacity = original->list.capacity;
	EACH_LIST(COMPARE)
	return same && same_bytes(&shell, original, sizeof(shell));
}

static void leave_boot(struct state *state, const struct host *host)
{
	if (fact_measured(state->log_cursor))
		state->log_cursor = fact_of(0);
	state->clean_runs = 0;
	state->drain.refused_at_s = fact_absent();
	state->log_lost = 0;
	state->log_has_old_failure = false;
	state->drain.census = state->drain.reboot_census = (struct drain_census){ 0 };
	state->drain.seen = false;
	state->reboot.done = state->reboot.reason[0] != '\0';
	state->counters.count = 0;
	state->stuck.count = 0;
	state->blind_spots.count = 0;
	state->flickers.count = 0;
	state->user_xids.count = 0;
	sel_forget_unconfirmed(&state->sel_conditions);
	faults_after_reboot(&state->faults);
	pauses_after_reboot(&state->pauses, time(NULL), host->uptime_s);
}

void state_catch_up(struct state *state, const struct host *host)
{
	/* A run that could not read the boot id saw no reboot that we know of. */
	if (host->boot_id[0] && state->boot_id[0] && strcmp(state->boot_id, host->boot_id) != 0)
		leave_boot(state, host);
	if (host->boot_id[0])
		TEXT_COPY(state->boot_id, host->boot_id);
	state->machine = fact_or(state->machine, host->machine);
	pauses_expire(&state->pauses, time(NULL), host->uptime_s);
}

bool state_is_of_other_machine(const struct state *state, const struct facts *facts)
{
	return (fact_measured(facts->host.machine) && fact_measured(state->machine) &&
		state->machine.value != facts->host.machine.value) ||
	       inventory_is_all_replaced(&state->inventory, facts);
}

void state_change_machine(struct state *state, const struct facts *facts)
{
	state->machine = facts->host.machine;
	state->inventory.count = 0;
	state->good_sweeps.count = 0;
	state->gpu_tests.count = 0;
	state->site_passes.count = 0;
	state->last_sweep = (struct sweep_record){ .at = 0 };
	state->schedule = (struct test_schedule){ .gpu_test_owed = true, .sweep_owed = true };
	state->sel_cursor = (struct sel_cursor){ 0 };
	state->sel_conditions.count = 0;
	state->counters.count = 0;
	state->clean_runs = 0;
	LIST_REMOVE_IF(fault, &state->faults, !inventory_sees_part(facts, &fault->finding.device));
	state_pardon(state);
}

void state_pardon(struct state *state)
{
	state->drain.hold = HOLD_NONE;
	state->offences.count = 0;
	state->reboot = (struct reboot_record){ .done = false };
}

int64_t state_recent_offences(const struct state *state, int64_t window_s)
{
	int64_t count = 0;

	LIST_EACH (offence, &state->offences)
		count += offence->at > time(NULL) - window_s;
	return count;
}

int64_t state_blind_runs(const struct state *state, const char *check, const char *device)
{
	LIST_EACH (spot, &state->blind_spots)
		if (strcmp(spot->check, check) == 0 && strcmp(spot->device, device) == 0)
			return spot->runs;
	return 0;
}

static struct counter *find_counter(const struct state *state, const struct device *device,
				    const char *name)
{
	/* Every run asks in the same order, so the search starts where the last one ended. */
	static size_t last;

	for (size_t i = 0; i < state->counters.count; i++) {
		struct counter *counter =
			&state->counters.items[(last + i) % state->counters.count];

		if (device_same_place(&counter->device, device) &&
		    strcmp(counter->name, name) == 0) {
			last = (size_t)(counter - state->counters.items);
			return counter;
		}
	}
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
	/* Every byte, or each run would take the state for changed, and encode it to find out. */
	memset(counter->device.serial, 0, sizeof(counter->device.serial));
	memset(counter->device.slot, 0, sizeof(counter->device.slot));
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
