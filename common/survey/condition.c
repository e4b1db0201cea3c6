#include "survey/condition.h"

#include <string.h>

#include "accel/accel.h"
#include "model/routes.h"
#include "nic/nic.h"
#include "read/readers.h"
#include "survey/earlier_reading.h"
#include "survey/site_requirements.h"
#include "survey/tool_plan.h"

/* The rest of a reading's time is for the tools and readers that it turns out to need. */
#define READERS_PERCENT 80
/* Likewise when GPUs are slow to start. */
#define LATEST_PERCENT 90

/* Returns the GPUs to read, which lose what an earlier reading showed. */
static struct pci_set choose_gpus(const struct source *source, const struct selection *again)
{
	struct pci_set gpus = { 0 };

	LIST_EACH (gpu, &source->facts->gpus) {
		if (gpu->out_of_scope || !gpu_is_present(gpu) || !gpu->pci.known ||
		    (again && !pci_set_has(&again->gpus, gpu->pci)))
			continue;
		gpu->earlier_memory_mib = gpu->health.memory_used_mib;
		gpu->health = (struct gpu_health){ 0 };
		LIST_REMOVE_IF(holder, &source->facts->holders,
			       pci_same(holder->gpu, gpu->pci) && holder->kind != HOLDER_KILLED);
		pci_set_add(&gpus, gpu->pci);
	}
	return gpus;
}

static void add_port_reader(struct readers *readers, struct facts *facts)
{
	bool any = false;

	LIST_EACH (port, &facts->ports) {
		port->state = port->rate_mbps = fact_absent();
		port->physical_state[0] = '\0';
		any |= !port->out_of_scope;
	}
	if (any)
		*LIST_APPEND(readers) = nic_ports_reader();
}

static void add_host_readers(struct readers *readers, const struct source *source,
			     const struct selection *again)
{
	struct facts *facts = source->facts;

	read_host_resources(source->root, &facts->host);
	if (!again) {
		*LIST_APPEND(readers) = edac_reader();
		requirements_add_readers(readers, source);
	}
	if (!source->idle.interfaces && (!again || again->interfaces)) {
		facts->interfaces.count = 0;
		*LIST_APPEND(readers) = ethernet_reader();
	}
}

static void read_holders(const struct source *source, struct deadline deadline)
{
	struct readers readers = { 0 };
	bool due = false;

	LIST_EACH (gpu, &source->facts->gpus)
		due |= gpu_processes_are_due(source, gpu);
	if (due && !sees_all_processes(source->root)) {
		facts_note(source->facts,
			   "the GPUs' processes were skipped, as the host's are hidden");
	} else if (due) {
		*LIST_APPEND(&readers) = gpu_processes_reader();
		readers_run(&readers, source, deadline);
	}
}

int64_t condition_read(const struct source *source, const struct selection *again,
		       const char *const *asked, struct deadline deadline, struct deadline latest)
{
	struct facts *facts = source->facts;
	struct readers readers = { 0 };
	struct facts earlier = again ? earlier_reading_copy(facts) : (struct facts){ 0 };
	const bool thorough = source->depth == DEPTH_NODE;
	const struct deadline readers_end = deadline_share(deadline, READERS_PERCENT);
	const struct accel_reading gpus = {
		.source = source,
		.readers = &readers,
		.gpus = choose_gpus(source, again),
		.explore = !again && !facts->gpus.count && !source->idle.gpus,
	};

	accel_start_reading(&gpus);
	if (!again || again->ports)
		add_port_reader(&readers, facts);
	facts->links.count = 0;
	routes_plan(facts);
	if (facts->gpus.count || facts->ports.count)
		*LIST_APPEND(&readers) = pci_links_reader();
	if (thorough)
		add_host_readers(&readers, source, again);
	readers_start(&readers, source);

	const int64_t moved_ms =
		accel_await_reading(&gpus, readers_end, deadline_share(latest, LATEST_PERCENT));

	readers_finish(&readers, readers_end);
	deadline = deadline_extend(deadline, moved_ms, latest);
	accel_finish_reading(&gpus, deadline);
	if (again)
		earlier_reading_restore(source, &earlier);
	facts_free(&earlier);
	read_holders(source, deadline);
	if (thorough)
		plan_read_condition(source, asked, deadline);
	return moved_ms;
}
