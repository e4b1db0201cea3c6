#include "load/runner.h"

#include <signal.h>
#include <string.h>

#include "base/orphans.h"
#include "base/proc_stat.h"
#include "base/text.h"
#include "catalog/command.h"
#include "state/store.h"

#define TERMINATE_MS 2000

/* Those of this process. Later ones find them in the state. */
static struct stuck_readers stuck_here;

static struct stuck_reader name_load(const struct pci_address *gpu)
{
	struct stuck_reader load = { STUCK_PROBE_LOAD };

	if (gpu)
		TEXT_FORMAT(load.name, STUCK_CUDA_TEST "%s", pci_format(*gpu).text);
	return load;
}

static const struct stuck_reader *find_obstacle(const struct source *source,
						const struct pci_address *gpu)
{
	const struct stuck_reader own = name_load(gpu);
	const struct stuck_reader *found = NULL;

	LIST_EACH (stuck, &stuck_here)
		if (!gpu || strcmp(stuck->name, own.name) == 0 ||
		    strcmp(stuck->name, STUCK_PROBE_LOAD) == 0)
			return stuck;
	if (source->earlier)
		found = state_stuck_reader(source->earlier, own.name);
	if (source->earlier && !found)
		found = state_stuck_reader(source->earlier, STUCK_PROBE_LOAD);
	return found;
}

static void remember_stuck(const struct source *source, pid_t pid, const struct pci_address *gpu)
{
	struct stuck_reader load = name_load(gpu);

	load.pid = pid;
	load.start_time = process_start_time(pid);
	if (source->facts)
		load.since_s = source->facts->host.uptime_s;
	*LIST_APPEND(&stuck_here) = load;
	if (source->earlier)
		*LIST_APPEND(&source->earlier->stuck) = load;
	store_add_stuck(source->config->state_dir, &(struct stuck_readers){ &load, 1, 1 });
}

static void start(const struct source *source, struct child *child, const struct pci_address *gpu)
{
	const struct stuck_reader *stuck = find_obstacle(source, gpu);

	child->end = CHILD_FAILED;
	if (stuck)
		error_set(&child->why, "an earlier load (pid %lld) is still stuck",
			  (long long)stuck->pid);
	else
		child_start(child);
}

void loads_run(const struct source *source, struct child *children, const struct pci_address *gpus,
	       size_t count, struct deadline deadline)
{
	for (size_t i = 0; i < count; i++)
		start(source, &children[i], gpus ? &gpus[i] : NULL);
	children_finish(children, count, deadline);
	for (size_t i = 0; i < count; i++)
		if (children[i].end == CHILD_STUCK && !children[i].is_launcher)
			remember_stuck(source, children[i].pid, gpus ? &gpus[i] : NULL);
}

void load_run_script(const struct source *source, struct child *child, struct deadline deadline)
{
	struct pids earlier = orphans_adopt();

	start(source, child, NULL);

	const bool ended = command_await(child, deadline);

	children_watch(NULL);
	command_interrupt(child, SIGTERM, deadline_in(TERMINATE_MS));

	struct pids survivors = orphans_end_within(&earlier, LOAD_GRACE_MS);

	if (!ended)
		child->end = survivors.count ? CHILD_STUCK : CHILD_TIMED_OUT;
	if (survivors.count)
		remember_stuck(source, survivors.items[0], NULL);
	LIST_FREE(&survivors);
}

bool loads_are_stuck(void)
{
	return stuck_here.count;
}

struct measurement load_cut_short(const struct child *child, bool under_way)
{
	if (child->end == CHILD_STUCK)
		return measurement_without_figure(under_way ? LOAD_STUCK : LOAD_NOT_RUN,
						  "hung, and cannot be killed");
	if (child->end == CHILD_EXITED)
		return measurement_without_figure(LOAD_NOT_RUN, "ended early");
	return measurement_without_figure(under_way && child->end == CHILD_TIMED_OUT ? LOAD_HUNG
										     : LOAD_NOT_RUN,
					  "%s", child->why.text);
}
