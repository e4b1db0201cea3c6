#include "survey/condition.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "model/routes.h"
#include "read/driver_access.h"
#include "read/nvml_session.h"
#include "read/readers.h"
#include "survey/earlier_reading.h"
#include "survey/tool_plan.h"

/* The rest of a reading's time is for the tools and readers that it turns out to need. */
#define READERS_PERCENT 80
/* Likewise when GPUs are slow to start. */
#define LATEST_PERCENT 90

/* Returns the GPUs that are NVML's to read. */
static struct pci_set add_gpu_readers(struct readers *readers, const struct source *source,
				      const struct selection *again)
{
	struct pci_set nvidia = { 0 };

	LIST_EACH (gpu, &source->facts->gpus) {
		if (gpu->out_of_scope || !gpu_is_present(gpu) || !gpu->pci.known ||
		    (again && !pci_set_has(&again->gpus, gpu->pci)))
			continue;
		gpu->earlier_memory_mib = gpu->health.memory_used_mib;
		gpu->health = (struct gpu_health){ 0 };
		LIST_REMOVE_IF(holder, &source->facts->holders,
			       pci_same(holder->gpu, gpu->pci) && holder->kind != HOLDER_KILLED);
		if (!gpu_is_nvidia(gpu)) {
			if (!fact_is(gpu->has_amdgpu, false))
				*LIST_APPEND(readers) = amdgpu_reader(gpu->pci);
			continue;
		}
		source->facts->host.driver_fault = fact_absent();
		pci_set_add(&nvidia, gpu->pci);
	}
	return nvidia;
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
		*LIST_APPEND(readers) = rdma_ports_reader();
}

/* There are GPUs, and neither NVML nor nvidia-smi. */
static void judge_missing_software(const struct source *source)
{
	struct facts *facts = source->facts;
	bool all_for_display = true;

	LIST_EACH (gpu, &facts->gpus)
		if (gpu_wants_driver(gpu) && strcmp(gpu->kernel_driver, "nouveau") != 0)
			all_for_display = false;
	if (all_for_display)
		facts_note(facts, "the GPUs are not judged, as they are left to nouveau");
	else if (facts->host.procfs_listed.state == FACT_ABSENT && !source->config->nvml_library[0])
		facts->host.driver_fault = fact_of(DRIVER_NOT_LOADED);
	else
		facts->host.driver_fault = fact_unreadable();
}

static void read_without_nvml(const struct source *source, bool gpus_known,
			      struct deadline deadline)
{
	struct facts *facts = source->facts;
	char why[sizeof(facts->host.driver_trouble)];

	/* On a node with no sign of a GPU, no tool is run to look for one. */
	if ((!gpus_known && source_is_machine(source)) || driver_any_awaits_persistenced(source))
		return;
	TEXT_COPY(why, facts->host.driver_trouble);
	if (read_smi(source, deadline)) {
		if (facts->host.nvml_missing)
			facts_note(facts, "nvidia-smi stood in for NVML: %s", why);
	} else if (gpus_known && facts->host.nvml_missing) {
		judge_missing_software(source);
	}
}

static void add_mount(struct readers *readers, struct facts *facts, const char *path, bool required)
{
	const size_t before = facts->mounts.count;
	struct mount *mount = facts_add_mount(facts, path);

	if (mount && facts->mounts.count > before) {
		mount->required = required;
		*LIST_APPEND(readers) = mount_reader(path);
	}
}

void condition_read_mounts(const struct source *source, struct deadline deadline)
{
	static const char *const usual[] = { "/", "/tmp", "/var" };
	struct readers readers = { 0 };
	struct words required = { 0 };

	source->facts->mounts.count = 0;
	words_split(&required, source->idle.mounts ? "" : source->config->mounts, " ");
	LIST_EACH (path, &required)
		add_mount(&readers, source->facts, *path, true);
	words_free(&required);
	for (size_t i = 0; source_is_machine(source) && i < ARRAY_SIZE(usual); i++)
		add_mount(&readers, source->facts, usual[i], false);
	readers_run(&readers, source,
		    deadline_within(deadline, source->config->mount_deadline_s * 1000));
}

static void add_host_readers(struct readers *readers, const struct source *source,
			     const struct selection *again)
{
	struct facts *facts = source->facts;

	read_host_resources(source->root, &facts->host);
	if (!again)
		*LIST_APPEND(readers) = edac_reader();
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
		due |= holders_are_due(source, gpu);
	if (due && !sees_all_processes(source->root)) {
		facts_note(source->facts,
			   "the GPUs' processes were skipped, as the host's are hidden");
	} else if (due) {
		*LIST_APPEND(&readers) = holders_reader();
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
	const struct pci_set gpus = add_gpu_readers(&readers, source, again);
	/* A container or a snapshot may show GPUs to the driver alone. */
	const bool explore = !again && !facts->gpus.count && !source->idle.gpus;

	nvml_sessions_ask(source->sessions, source, &gpus);
	if (explore)
		*LIST_APPEND(&readers) = nvml_all_reader();
	if (!again || again->ports)
		add_port_reader(&readers, facts);
	facts->links.count = 0;
	routes_plan(facts);
	if (facts->gpus.count || facts->ports.count)
		*LIST_APPEND(&readers) = pci_links_reader();
	if (thorough)
		add_host_readers(&readers, source, again);
	readers_start(&readers, source);

	const int64_t moved_ms = nvml_sessions_await(source->sessions, readers_end,
						     deadline_share(latest, LATEST_PERCENT));

	readers_finish(&readers, readers_end);
	deadline = deadline_extend(deadline, moved_ms, latest);
	if ((gpus.count || explore) &&
	    (facts->host.nvml_missing || !source_has_driver_facts(source)))
		read_without_nvml(source, gpus.count > 0, deadline);
	if (explore)
		facts_order_gpus(facts,
				 fact_is(facts->host.driver_gpus, (int64_t)facts->gpus.count));
	if (again)
		earlier_reading_restore(source, &earlier);
	facts_free(&earlier);
	read_holders(source, deadline);
	if (thorough)
		plan_read_condition(source, asked, deadline);
	return moved_ms;
}
