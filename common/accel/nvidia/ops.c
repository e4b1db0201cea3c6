/* NVIDIA's GPUs: listed by the kernel module, and read through NVML, or else nvidia-smi. */
#include <string.h>

#include "accel/nvidia/driver_access.h"
#include "accel/nvidia/nvml_session.h"
#include "accel/nvidia/readers.h"
#include "base/text.h"
#include "model/facts_json.h"

static void compare_lists(struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (fact_true(facts->host.procfs_listed) && fact_is(gpu->vendor, VENDOR_NVIDIA))
			gpu->in_procfs = fact_or(gpu->in_procfs, fact_of(false));
}

static const char *why_set_aside(const struct source *source, const struct gpu *gpu)
{
	if (fact_true(gpu->excluded))
		return "the driver is set to exclude it";
	if (fact_true(source->facts->host.procfs_listed) &&
	    strcmp(gpu->kernel_driver, "nouveau") == 0)
		return "it uses the nouveau driver";
	/* The module lists every GPU that it has bound, unless a container masks the list. */
	if (source_is_machine(source) && fact_is(gpu->in_procfs, false) &&
	    strcmp(gpu->kernel_driver, "nvidia") == 0)
		return "it is hidden from this process";
	return NULL;
}

static void start_reading(const struct accel_reading *reading)
{
	const struct source *source = reading->source;

	if (reading->gpus.count)
		source->facts->host.driver_fault = fact_absent();
	nvml_sessions_ask(source->sessions, source, &reading->gpus);
	if (!source->idle.gpus && nvidia_services_are_due(source))
		*LIST_APPEND(reading->readers) = nvidia_services_reader();
	if (reading->explore)
		*LIST_APPEND(reading->readers) = nvml_all_reader();
}

static int64_t await_reading(const struct accel_reading *reading, struct deadline deadline,
			     struct deadline latest)
{
	return nvml_sessions_await(reading->source->sessions, deadline, latest);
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
		facts_note(facts, "the GPUs are not checked, as they use the nouveau driver");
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
			facts_note(facts, "nvidia-smi was used instead of NVML: %s", why);
	} else if (gpus_known && facts->host.nvml_missing) {
		judge_missing_software(source);
	}
}

static void finish_reading(const struct accel_reading *reading, struct deadline deadline)
{
	const struct source *source = reading->source;
	struct facts *facts = source->facts;

	if ((reading->gpus.count || reading->explore) &&
	    (facts->host.nvml_missing || !source_has_driver_facts(source)))
		read_without_nvml(source, reading->gpus.count > 0, deadline);
	if (!reading->explore)
		return;
	LIST_EACH (gpu, &facts->gpus)
		gpu->vendor = fact_of(VENDOR_NVIDIA);
	facts_order_gpus(facts, fact_is(facts->host.driver_gpus, (int64_t)facts->gpus.count));
}

static void update_recording(const struct source *source, struct gpu *gpu)
{
	json_t *kept = recording_find(source->recording, nvml_gpu_reader(gpu->pci).name);
	const struct facts part = { .host.driver_fault = source->facts->host.driver_fault,
				    .gpus = { gpu, 1, 1 } };

	if (kept)
		codec_append(kept, "facts", facts_to_json(&part));
}

static void name_tools(const struct facts *facts, struct words *entries)
{
	if (facts->host.nvml_missing && facts->host.driver_fault.state == FACT_ABSENT)
		words_split(entries, "nvidia_smi_nvlink nvidia_smi_compute_apps", " ");
	if (fact_measured(facts->host.imex))
		words_add(entries, "%s", facts->host.imex.value ? "imex_state" : "imex_service");
}

static void name_visible(const struct facts *facts UNUSED, const struct gpu *gpu,
			 struct words *names)
{
	words_add(names, "%s", gpu->uuid);
}

const struct accel_ops nvidia_ops = {
	.list_reader = nvidia_procfs_reader,
	.compare_lists = compare_lists,
	.why_set_aside = why_set_aside,
	.start_reading = start_reading,
	.await_reading = await_reading,
	.finish_reading = finish_reading,
	.update_recording = update_recording,
	.name_tools = name_tools,
	.must_stay_closed = driver_any_awaits_persistenced,
	.name_visible = name_visible,
	.sample = nvml_sample,
};
