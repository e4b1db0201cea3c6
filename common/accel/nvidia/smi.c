/* `nvidia-smi -q`, where NVML cannot be loaded and in snapshots. */
#include <unistd.h>

#include "accel/nvidia/readers.h"
#include "base/text.h"
#include "model/facts_json.h"
#include "read/tool_facts.h"

static void take_facts(const struct source *source, const struct facts *told)
{
	struct facts *facts = source->facts;
	/* Within a job or a container, nvidia-smi counts only the GPUs that it may use. */
	const bool sees_all = fact_is(told->host.driver_gpus, (int64_t)told->gpus.count) &&
			      (!source->root->live || geteuid() == 0);
	const bool bus_known = facts->gpus.count > 0;

	facts->host.driver_fault = told->host.driver_fault;
	facts->host.driver_gpus = told->host.driver_gpus;
	TEXT_COPY(facts->host.driver_trouble, told->host.driver_trouble);
	TEXT_COPY(facts->host.driver_version, told->host.driver_version);
	LIST_EACH (gpu, &told->gpus)
		if (!bus_known)
			facts_add_gpu_like(facts,
					   &(struct gpu){ .pci = gpu->pci, .vendor = gpu->vendor });
	LIST_EACH (gpu, &facts->gpus) {
		const struct gpu *match = facts_find_gpu(told, gpu->pci);

		if (!gpu_wants_driver(gpu))
			continue;
		if (match)
			facts_tell_gpu(facts, match);
		else if (sees_all)
			gpu->health.access = fact_of(ACCESS_NOT_LISTED);
	}
	/* sysfs shows every link up to the root, and nvidia-smi only the first. */
	LIST_EACH (link, &told->links)
		if (!bus_known)
			*LIST_APPEND(&facts->links) = *link;
	LIST_EACH (detail, &told->details)
		facts_set_detail(facts, detail->name, detail->value);
	LIST_EACH (note, &told->notes)
		facts_note(facts, "%s", note->text);
}

bool read_smi(const struct source *source, struct deadline deadline)
{
	struct tools tools = { 0 };
	struct tool *tool = tools_add(&tools, source, SMI_QUERY_ENTRY, "");
	struct facts told = { 0 };

	tools_run(&tools, source, deadline);

	const bool found = tool->end != TOOL_MISSING;

	if (tool->end == TOOL_EXITED && tool_parse(tool, source, &told)) {
		take_facts(source, &told);
	} else if (found) {
		/* One process reads every GPU, so none of them can be blamed for it. */
		source->facts->host.driver_fault =
			tool->trouble.stuck_for_long ? fact_of(DRIVER_FAILED) : fact_unreadable();
		TEXT_COPY(source->facts->host.driver_trouble, tool->trouble.why.text);
	}
	facts_free(&told);
	tools_free(&tools);
	return found;
}
