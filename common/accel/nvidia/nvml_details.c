/* A GPU's labels, use and counters. None of them is a state, so one that fails is left out. */
#include "accel/nvidia/nvml_query.h"
#include "base/text.h"

/* Some drivers' entries are larger than their header says. */
#define MOST_PROCESSES 256
#define PROCESS_ROOM (MOST_PROCESSES * 2)
#define NS_IN_S 1000000000

static const struct {
	const char *counter;
	unsigned int field;
} slowdown_times[] = {
	{ "slowed_by_brake_s", NV_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN },
	{ "slowed_by_overheating_s", NV_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN },
	{ "slowed_by_heat_s", NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN },
};

void nvml_read_persistence(struct query *query)
{
	unsigned int mode = 0;

	if (ASK(query, nvmlDeviceGetPersistenceMode, &mode))
		query->health->persistence = fact_of(mode);
}

void nvml_read_labels(struct query *query, struct gpu *gpu)
{
	char firmware[sizeof(gpu->firmware)] = "";
	unsigned int number = 0;
	int major = 0;
	int minor = 0;

	if (ASK(query, nvmlDeviceGetIndex, &number))
		gpu->tool_index = fact_of(number);
	if (ASK(query, nvmlDeviceGetModuleId, &number))
		gpu->module = fact_of(number);
	nvml_read_persistence(query);
	if (ASK(query, nvmlDeviceGetVbiosVersion, firmware, sizeof(firmware) - 1))
		TEXT_COPY(gpu->firmware, firmware);
	if (ASK(query, nvmlDeviceGetCudaComputeCapability, &major, &minor))
		TEXT_FORMAT(gpu->compute_capability, "%d.%d", major, minor);
}

/* The older call counts what the driver reserves as used. */
static void read_memory(struct query *query)
{
	nv_memory memory = { .version = NV_VERSION(sizeof(memory), 2U) };
	nv_memory_v1 older = { 0 };

	if (!ASK(query, nvmlDeviceGetMemoryInfo_v2, &memory)) {
		if (!ASK(query, nvmlDeviceGetMemoryInfo, &older))
			return;
		memory = (nv_memory){ .total = older.total, .used = older.used };
	}
	query->health->memory_total_mib = fact_of((int64_t)(memory.total >> 20));
	query->health->memory_used_mib = fact_of((int64_t)(memory.used >> 20));
}

/* Returns whether the list is whole, or one that this driver does not keep. */
static bool add_processes(struct query *query,
			  unsigned int (*list)(nv_device, unsigned int *, nv_process *))
{
	nv_process processes[PROCESS_ROOM] = { 0 };
	struct tallies found = { 0 };
	unsigned int count = MOST_PROCESSES;
	char pid[16];

	if (!list || !query_answered(query, list(query->device, &count, processes)))
		return !list || query->result == NV_ERROR_NOT_SUPPORTED;
	for (unsigned int i = 0; i < count && i < MOST_PROCESSES; i++) {
		const unsigned long long bytes = processes[i].bytes;

		TEXT_FORMAT(pid, "%u", processes[i].pid);
		tallies_add(&found, pid, fact_of(bytes == UINT64_MAX ? 0 : (int64_t)(bytes >> 20)));
	}
	/* A process may be in several lists, with the same memory. */
	for (size_t i = 0; i < found.count; i++)
		tallies_set(&query->health->processes, found.items[i].name, found.items[i].value);
	return true;
}

/* Driver 470 has only version 2, whose entries are the same. */
#define PROCESS_CALL(nvml, kind)                                    \
	((nvml)->nvmlDeviceGet##kind##RunningProcesses_v3           \
		 ? (nvml)->nvmlDeviceGet##kind##RunningProcesses_v3 \
		 : (nvml)->nvmlDeviceGet##kind##RunningProcesses_v2)

void nvml_read_use(struct query *query)
{
	const struct nvml *nvml = query->nvml;
	unsigned int mode = 0;

	if (ASK(query, nvmlDeviceGetComputeMode, &mode))
		query->health->compute_mode = fact_of(mode);
	read_memory(query);
	if (!PROCESS_CALL(nvml, Compute))
		return;

	bool whole =
		add_processes(query, PROCESS_CALL(nvml, Compute)) && query->result == NV_SUCCESS;

	whole &= add_processes(query, PROCESS_CALL(nvml, Graphics));
	whole &= add_processes(query, PROCESS_CALL(nvml, MPSCompute));
	query->health->processes_listed = fact_of(whole);
}

void nvml_read_counters(struct query *query)
{
	struct gpu_health *health = query->health;

	for (size_t i = 0; i < ARRAY_SIZE(slowdown_times); i++) {
		const struct fact ns = query_field(
			query, (nv_field){ .id = slowdown_times[i].field }, 0, INT64_MAX - 1);

		if (fact_measured(ns))
			tallies_set(&health->counters, slowdown_times[i].counter,
				    fact_of(ns.value / NS_IN_S));
	}
	nvml_read_nvlink_counters(query);
}
