/* How long a burn that is told to end takes to leave the GPUs, with their memory free. */
#include <signal.h>

#include "accel/nvidia/driver_access.h"
#include "accel/nvidia/nvml_query.h"
#include "loads.h"

#define GOAL_MS 500
#define LOOK_EVERY_MS 5
/* More than a context and its code, so the test has begun to take the memory. */
#define LOADED_MIB 1536
/* With no more taken for so long, it has it all. */
#define STEADY_MS 500
#define START_MS 40000
#define LEAVE_MS 5000

struct watcher {
	const struct loads *loads;
	struct child child;
	const struct program *probe;
	long loaded, in_use, used_mib; /* counts of GPUs, and the sum */
	struct deadline changed;
};

/* In the child. nvidia-smi takes too long to start. What cannot be read counts as in use. */
static void look(const struct loads *loads, const struct nvml *nvml, int out_fd)
{
	long long used_mib = 0;
	int loaded = 0;
	int in_use = 0;

	for (size_t i = 0; i < loads->count; i++) {
		struct gpu_health health = { 0 };
		struct query query = { .nvml = nvml, .health = &health };

		if (nvml->nvmlDeviceGetHandleByPciBusId_v2(pci_format(loads->gpus[i]->pci).text,
							   &query.device) == NV_SUCCESS)
			nvml_read_use(&query);
		used_mib += health.memory_used_mib.value;
		loaded += health.memory_used_mib.value >= LOADED_MIB;
		in_use += !fact_measured(health.memory_used_mib) || health.processes.count ||
			  health.memory_used_mib.value > IDLE_MIB;
	}
	dprintf(out_fd, "%d %d %lld\n", loaded, in_use, used_mib);
}

static void watch(void *context, int out_fd)
{
	const struct loads *loads = ((const struct watcher *)context)->loads;
	struct host ignored = { 0 };
	struct nvml nvml = { 0 };
	struct facts notes = { 0 };

	driver_confine(&loads->source, NULL, &notes);
	if (!nvml_load(&nvml, loads->source.config, &ignored) || nvml.nvmlInit_v2() != NV_SUCCESS)
		return;
	for (;;) {
		look(loads, &nvml, out_fd);
		deadline_sleep_until(deadline_in(LOOK_EVERY_MS));
	}
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct watcher *watcher = context;
	const long before = watcher->used_mib;

	watcher->loaded = strtol(line, &line, 10);
	watcher->in_use = strtol(line, &line, 10);
	watcher->used_mib = strtol(line, NULL, 10);
	if (watcher->used_mib != before)
		watcher->changed = deadline_in(0);
	return 0;
}

static bool is_at_work(const struct watcher *watcher)
{
	return (size_t)watcher->loaded == watcher->loads->count &&
	       deadline_in(0).at_ms - watcher->changed.at_ms >= STEADY_MS;
}

static bool has_begun_or_ended(void *context)
{
	const struct watcher *watcher = context;

	return is_at_work(watcher) || !watcher->child.running || !watcher->probe->child.running;
}

static bool has_left(void *context)
{
	return !((const struct watcher *)context)->in_use;
}

static void time_leaving(struct loads *loads, struct watcher *watcher)
{
	const long held_mib = watcher->used_mib;
	const struct deadline told = deadline_in(0);

	kill(watcher->probe->child.pid, SIGTERM);
	children_attend(has_left, watcher, deadline_in(LEAVE_MS));

	const long long ms = deadline_in(0).at_ms - told.at_ms;

	if (has_left(watcher))
		loads_say(loads, ms <= GOAL_MS ? ENDING_PASSED : ENDING_MISSED,
			  "gone, and %ld MiB free, after %lld ms; the goal is %d ms", held_mib, ms,
			  GOAL_MS);
	else
		loads_say(loads, ENDING_FAILED, "still on a GPU after %lld ms", ms);
}

void load_kill(struct loads *loads)
{
	struct program probe;
	struct watcher watcher = { loads, { watch, take_line, &watcher }, &probe };

	child_start(&watcher.child);
	kit_start_own(loads->kit, &probe, WORDS("gpu-nhc", "probe", "cuda", "--for", "2m"), NULL);
	children_attend(has_begun_or_ended, &watcher, deadline_within(loads->end, START_MS));
	if (is_at_work(&watcher) && watcher.child.running && probe.child.running)
		time_leaving(loads, &watcher);
	else
		loads_say(loads, ENDING_FAILED, "NVML did not show the burn at work; see below");
	children_finish(&watcher.child, 1, deadline_in(0));

	const struct ran ran = kit_finish(&probe, deadline_in(0));

	loads_keep(loads, "probe cuda --for", ran.text);
	free(ran.text);
}
