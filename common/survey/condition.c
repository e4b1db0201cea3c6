#include "survey/condition.h"

#include <string.h>

#include "base/text.h"
#include "read/readers.h"

bool condition_asks_driver(const struct source *source)
{
	return source->root->live || source->config->nvml_library[0];
}

/* Returns how many GPUs are to be read. */
static size_t add_gpu_readers(struct readers *readers, const struct source *source,
			      const struct selection *again)
{
	size_t count = 0;

	LIST_EACH (gpu, &source->facts->gpus) {
		if (!gpu_wants_driver(gpu) || !gpu->pci.known ||
		    (again && !pci_set_has(&again->gpus, gpu->pci)))
			continue;
		gpu->health = (struct gpu_health){ 0 };
		source->facts->host.driver_fault = fact_absent();
		count++;
		if (condition_asks_driver(source))
			*LIST_APPEND(readers) = nvml_gpu_reader(gpu->pci);
	}
	return count;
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
	if (!gpus_known && source->root->live)
		return;
	TEXT_COPY(why, facts->host.driver_trouble);
	if (read_smi(source, deadline)) {
		if (facts->host.nvml_missing)
			facts_note(facts, "nvidia-smi stood in for NVML, and shows no NVLinks: %s",
				   why);
	} else if (gpus_known && facts->host.nvml_missing) {
		judge_missing_software(source);
	}
}

void condition_read(const struct source *source, const struct selection *again,
		    struct deadline deadline)
{
	struct facts *facts = source->facts;
	struct readers readers = { 0 };
	const size_t gpus = add_gpu_readers(&readers, source, again);
	/* A container or a snapshot may show GPUs to the driver alone. */
	const bool explore = !again && !facts->gpus.count;

	if (explore && condition_asks_driver(source))
		*LIST_APPEND(&readers) = nvml_all_reader();
	if (!again || again->ports)
		add_port_reader(&readers, facts);
	facts->links.count = 0;
	if (facts->gpus.count || facts->ports.count)
		*LIST_APPEND(&readers) = pci_links_reader();
	readers_run(&readers, source, deadline);
	if ((gpus || explore) && (facts->host.nvml_missing || !condition_asks_driver(source)))
		read_without_nvml(source, gpus > 0, deadline);
	if (explore)
		facts_order_gpus(facts,
				 fact_is(facts->host.driver_gpus, (int64_t)facts->gpus.count));
}
