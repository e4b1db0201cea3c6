/* Loading NVML and finding GPUs in it. The library is only ever loaded in a child. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "accel/nvidia/driver_access.h"
#include "accel/nvidia/nvml_gpu.h"
#include "accel/nvidia/nvml_session.h"
#include "accel/nvidia/readers.h"
#include "base/text.h"

bool nvml_load(struct nvml *nvml, const struct config *config, struct host *host)
{
	void *library = dlopen(config->nvml_library[0] ? config->nvml_library : NVML_SONAME,
			       RTLD_LAZY | RTLD_LOCAL);

	if (!library) {
		host->nvml_missing = true;
		TEXT_COPY(host->driver_trouble, dlerror());
		return false;
	}
#define RESOLVE(symbol, ...) *(void **)&nvml->symbol = dlsym(library, #symbol);
	NV_FUNCTIONS(RESOLVE)
#undef RESOLVE
	if (!nvml->nvmlInit_v2 || !nvml->nvmlShutdown || !nvml->nvmlDeviceGetHandleByPciBusId_v2) {
		host->nvml_missing = true;
		TEXT_COPY(host->driver_trouble, "the library lacks NVML's basic functions");
	}
	return !host->nvml_missing;
}

static void report_failed_start(unsigned int result, struct facts *part)
{
	struct host *host = &part->host;

	TEXT_FORMAT(host->driver_trouble, "NVML error %u", result);
	switch (result) {
	case NV_ERROR_DRIVER_NOT_LOADED:
		host->driver_fault = fact_of(DRIVER_NOT_LOADED);
		break;
	case NV_ERROR_LIB_RM_VERSION_MISMATCH:
		host->driver_fault = fact_of(DRIVER_MISMATCH);
		break;
	case NV_ERROR_GPU_IS_LOST:
	case NV_ERROR_RESET_REQUIRED:
	case NV_ERROR_IRQ_ISSUE:
	case NV_ERROR_INSUFFICIENT_POWER:
		host->driver_fault = fact_of(DRIVER_FAILED);
		break;
	case NV_ERROR_NO_PERMISSION:
	case NV_ERROR_OPERATING_SYSTEM:
		facts_note(part, "the GPUs were skipped, as this process may not use the driver");
		break;
	default:
		host->driver_fault = fact_unreadable();
	}
}

/* The plain init: with NVML_INIT_FLAG_NO_ATTACH most drivers count no GPUs. */
static bool start(struct nvml *nvml, const struct reader *reader, struct facts *part)
{
	char version[sizeof(part->host.driver_version)] = "";
	unsigned int count = 0;
	int cuda = 0;

	if (!nvml_load(nvml, reader->source->config, &part->host))
		return false;

	const unsigned int result = nvml->nvmlInit_v2();

	if (result != NV_SUCCESS) {
		report_failed_start(result, part);
		return false;
	}
	if (NVML_CALL(nvml, nvmlSystemGetDriverVersion, version, sizeof(version) - 1) == NV_SUCCESS)
		TEXT_COPY(part->host.driver_version, version);
	if (NVML_CALL(nvml, nvmlDeviceGetCount_v2, &count) == NV_SUCCESS)
		part->host.driver_gpus = fact_of(count);
	if (reader->source->depth == DEPTH_NODE &&
	    NVML_CALL(nvml, nvmlSystemGetCudaDriverVersion, &cuda) == NV_SUCCESS) {
		TEXT_FORMAT(version, "%d.%d", cuda / 1000, cuda % 1000 / 10);
		facts_set_detail(part, "versions.cuda_driver", version);
	}
	return true;
}

/* NVML does not list a GPU whose device file a cgroup or a container keeps from us. */
static bool is_kept_from_us(const struct sysroot *root, const struct gpu *known)
{
	if (!known || !fact_measured(known->minor))
		return false;

	const int fd = sysroot_open_file(root, "dev/nvidia%lld", (long long)known->minor.value);

	if (fd >= 0)
		close(fd);
	return fd < 0 && (errno == EPERM || errno == EACCES || (errno == ENOENT && root->live));
}

static void report_no_handle(const struct source *source, unsigned int result, struct gpu *gpu,
			     struct facts *part)
{
	const bool not_found = result == NV_ERROR_NOT_FOUND || result == NV_ERROR_GPU_NOT_FOUND;
	struct fact *access = &gpu->health.access;

	if (result == NV_ERROR_NO_PERMISSION || result == NV_ERROR_OPERATING_SYSTEM ||
	    (not_found && is_kept_from_us(source->root, facts_find_gpu(source->facts, gpu->pci)))) {
		facts_note(part, "GPUs that this process may not open were skipped");
	} else if (not_found) {
		*access = fact_of(ACCESS_NOT_LISTED);
	} else if (result == NV_ERROR_GPU_IS_LOST) {
		*access = fact_of(ACCESS_LOST);
	} else if (result == NV_ERROR_RESET_REQUIRED) {
		*access = fact_of(ACCESS_NEEDS_RESET);
	} else if (result == NV_ERROR_INSUFFICIENT_POWER) {
		*access = fact_of(ACCESS_NO_POWER);
	} else if (result == NV_ERROR_UNKNOWN || result == NV_ERROR_IRQ_ISSUE) {
		*access = fact_of(ACCESS_NO_HANDLE);
	} else {
		*access = fact_unreadable();
		TEXT_FORMAT(gpu->health.trouble, "NVML error %u", result);
	}
}

static void read_gpu(const struct source *source, const struct nvml *nvml, nv_device device,
		     struct gpu *gpu, struct facts *part)
{
	const bool in_full = source->depth != DEPTH_JOB;
	const struct config *config = source->config;
	const struct nvml_extras extras = {
		.labels = in_full,
		.use = in_full || source_wants_holders(source, gpu->pci),
		.power_limit =
			source_wants_setting(source, fact_measured(config->gpu_power_limit_w)),
		.ecc_mode = source_wants_setting(source, fact_measured(config->gpu_ecc_mode)),
	};

	nvml_read_gpu(nvml, device, extras, gpu, part);
	if (in_full && fact_is(gpu->health.access, ACCESS_OK))
		gpu->health.ended_processes =
			count_ended_processes(source->root, &gpu->health.processes);
}

/* NVML numbers only the GPUs that it can open. */
static int64_t count_hidden_before(const struct facts *facts, const struct pci_set *visible,
				   struct pci_address pci)
{
	int64_t count = 0;

	LIST_EACH (gpu, &facts->gpus)
		count += fact_true(gpu->in_procfs) && !fact_true(gpu->excluded) &&
			 pci_compare(gpu->pci, pci) < 0 && !pci_set_has(visible, gpu->pci);
	return count;
}

/* By address: a search by UUID may wake every other GPU. */
static void read_by_address(const struct source *source, const struct nvml *nvml,
			    struct pci_address pci, struct facts *part)
{
	struct gpu gpu = { .pci = pci };
	nv_device device = NULL;
	const unsigned int result =
		nvml->nvmlDeviceGetHandleByPciBusId_v2(pci_format(pci).text, &device);

	if (result == NV_SUCCESS)
		read_gpu(source, nvml, device, &gpu, part);
	else
		report_no_handle(source, result, &gpu, part);
	*LIST_APPEND(&part->gpus) = gpu;
}

void nvml_serve(const struct reader *reader, const struct pci_set *gpus)
{
	const struct source *source = reader->source;
	struct facts part = { 0 };
	struct nvml nvml = { 0 };
	const bool any_hidden = driver_confine(source, gpus, &part);
	const bool started = start(&nvml, reader, &part);

	reader_send(reader, &part);
	for (struct pci_address pci; read(reader->out_fd, &pci, sizeof(pci)) == sizeof(pci);) {
		if (started)
			read_by_address(source, &nvml, pci, &part);
		if (started && any_hidden)
			part.gpus.items->tool_index.value +=
				count_hidden_before(source->facts, gpus, pci);
		reader_send(reader, &part);
	}
	if (started)
		nvml.nvmlShutdown();
}

/* The library is started once, or not at all, and lasts as long as the child. */
struct gpu_sample nvml_sample(const struct source *source, const struct gpu *gpu)
{
	static struct nvml nvml;
	static bool tried;
	static bool started;
	struct host ignored = { 0 };
	nv_device device = NULL;

	if (!tried && source_asks_driver(source))
		started = nvml_load(&nvml, source->config, &ignored) &&
			  nvml.nvmlInit_v2() == NV_SUCCESS;
	tried = true;
	if (!started ||
	    nvml.nvmlDeviceGetHandleByPciBusId_v2(pci_format(gpu->pci).text, &device) != NV_SUCCESS)
		return (struct gpu_sample){ 0 };
	return nvml_sample_gpu(&nvml, device);
}

struct reader nvml_gpu_reader(struct pci_address gpu)
{
	struct reader reader = {
		.missed = gpu_reader_missed, .gpu = gpu, .from_no_file = true, .asks_nvml = true
	};

	TEXT_FORMAT(reader.name, NVML_READER " %s", pci_format(gpu).text);
	return reader;
}

static unsigned int find_address(const struct nvml *nvml, nv_device device, struct pci_address *pci)
{
	nv_pci info = { 0 };
	const unsigned int result = NVML_CALL(nvml, nvmlDeviceGetPciInfo_v3, device, &info);

	*pci = (struct pci_address){ info.domain, (uint8_t)info.bus, (uint8_t)info.device, 0,
				     result == NV_SUCCESS };
	return result;
}

static void read_by_index(const struct reader *reader, const struct nvml *nvml, unsigned int index)
{
	struct facts part = { 0 };
	struct gpu gpu = { 0 };
	nv_device device = NULL;
	unsigned int result = NVML_CALL(nvml, nvmlDeviceGetHandleByIndex_v2, index, &device);

	if (result == NV_SUCCESS)
		result = find_address(nvml, device, &gpu.pci);
	if (result == NV_SUCCESS)
		read_gpu(reader->source, nvml, device, &gpu, &part);
	else
		report_no_handle(reader->source, result, &gpu, &part);
	if (gpu.health.access.state != FACT_ABSENT)
		*LIST_APPEND(&part.gpus) = gpu;
	reader_send(reader, &part);
}

static void read_all(const struct reader *reader)
{
	struct facts part = { 0 };
	struct nvml nvml = { 0 };

	driver_confine(reader->source, NULL, &part);

	const bool started = start(&nvml, reader, &part);
	const int64_t count = part.host.driver_gpus.value;

	reader_send(reader, &part);
	for (unsigned int index = 0; index < count && index < MOST_DEVICES; index++)
		read_by_index(reader, &nvml, index);
	if (started)
		nvml.nvmlShutdown();
}

static void all_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct host *host = &reader->source->facts->host;

	fact_missed(&host->driver_fault);
	TEXT_COPY(host->driver_trouble, trouble->why.text);
}

struct reader nvml_all_reader(void)
{
	return (struct reader){ .name = NVML_READER,
				.read = read_all,
				.missed = all_missed,
				.from_no_file = true,
				.asks_nvml = true };
}

static void count_instance(const struct reader *reader, const struct nvml *nvml, const char *uuid,
			   struct facts *part)
{
	nv_device instance = NULL;
	nv_device parent = NULL;
	struct pci_address pci;

	if (NVML_CALL(nvml, nvmlDeviceGetHandleByUUID, uuid, &instance) != NV_SUCCESS ||
	    NVML_CALL(nvml, nvmlDeviceGetDeviceHandleFromMigDeviceHandle, instance, &parent) !=
		    NV_SUCCESS ||
	    find_address(nvml, parent, &pci) != NV_SUCCESS || !pci_same(pci, reader->gpu))
		return;

	struct gpu *gpu = facts_add_gpu(part, pci);

	gpu->named_instances = fact_of(gpu->named_instances.value + 1);
}

static void find_instances(const struct reader *reader)
{
	struct facts ignored = { 0 };
	struct facts part = { 0 };
	struct nvml nvml = { 0 };
	char *names = must_allocate(strdup(reader->input));

	driver_confine(reader->source, &(struct pci_set){ 1, { reader->gpu } }, &part);
	if (start(&nvml, reader, &ignored)) {
		for (char *rest = names, *name; (name = strsep(&rest, ","));)
			if (text_after(name, "MIG-"))
				count_instance(reader, &nvml, name, &part);
		reader_send(reader, &part);
		nvml.nvmlShutdown();
	}
	facts_free(&ignored);
	free(names);
}

struct instance_search {
	const struct facts *facts;
	const char *uuids;
	const struct readers *readers;
};

static bool are_all_found(const struct facts *facts, const char *uuids)
{
	int64_t missing = 0;

	for (const char *at = uuids; (at = strstr(at, "MIG-")); at++)
		missing++;
	LIST_EACH (gpu, &facts->gpus)
		missing -= gpu->named_instances.value;
	return missing <= 0;
}

static bool search_is_over(void *context)
{
	const struct instance_search *search = context;
	bool any_running = false;

	LIST_EACH (child, &search->readers->children)
		any_running |= child->running;
	return !any_running || are_all_found(search->facts, search->uuids);
}

static void instances_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	if (!are_all_found(reader->source->facts, reader->input))
		facts_note(reader->source->facts, "MIG instances: %s", trouble->why.text);
}

/* A reader for each GPU, so that one which hangs does not hold up the job of another. */
void read_instances(const struct source *source, const char *uuids, struct deadline deadline)
{
	struct readers readers = { 0 };
	bool procfs_shows_any = false;

	LIST_EACH (gpu, &source->facts->gpus)
		procfs_shows_any |= fact_true(gpu->mig_instances);
	LIST_EACH (gpu, &source->facts->gpus) {
		struct reader reader = { .read = find_instances,
					 .missed = instances_missed,
					 .gpu = gpu->pci,
					 .input = uuids,
					 .asks_nvml = true };

		TEXT_FORMAT(reader.name, "nvml-instances %s", pci_format(gpu->pci).text);
		if (gpu_wants_driver(gpu) && !driver_awaits_persistenced(source, gpu) &&
		    (fact_true(gpu->mig_instances) || !procfs_shows_any))
			*LIST_APPEND(&readers) = reader;
	}
	readers_start(&readers, source);
	children_attend(search_is_over, &(struct instance_search){ source->facts, uuids, &readers },
			deadline);
	readers_finish(&readers, deadline_in(0));
}
