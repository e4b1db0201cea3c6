/* The readings that only a survey of the whole node makes. None of them is a state, so one that
 * fails is left out. */
#include "base/text.h"
#include "read/nvml_query.h"

/* Some drivers' entries are larger than their header says. */
#define MOST_PROCESSES 256
#define PROCESS_ROOM (MOST_PROCESSES * 2)
#define NO_OLDER_CALL UINT32_MAX

static const struct {
	const char *counter;
	unsigned int field;
	unsigned int older_call;
} nvlink_counters[] = {
	{ "nvlink_replays", NV_FI_DEV_NVLINK_ERROR_DL_REPLAY, NV_NVLINK_ERROR_DL_REPLAY },
	{ "nvlink_recoveries", NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY, NV_NVLINK_ERROR_DL_RECOVERY },
	{ "nvlink_crc", NV_FI_DEV_NVLINK_ERROR_DL_CRC, NV_NVLINK_ERROR_DL_CRC_FLIT },
	{ "nvlink_recoveries", NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS,
	  NO_OLDER_CALL },
	{ "nvlink_failed_recoveries", NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS,
	  NO_OLDER_CALL },
};

static void read_labels(struct query *query, struct gpu *gpu)
{
	char firmware[sizeof(gpu->firmware)] = "";
	unsigned int number = 0;
	int major = 0;
	int minor = 0;

	if (ASK(query, nvmlDeviceGetIndex, &number))
		gpu->tool_index = fact_of(number);
	if (ASK(query, nvmlDeviceGetModuleId, &number))
		gpu->module = fact_of(number);
	if (ASK(query, nvmlDeviceGetPersistenceMode, &number))
		gpu->health.persistence = fact_of(number);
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

static void read_processes(struct query *query)
{
	nv_process processes[PROCESS_ROOM] = { 0 };
	unsigned int count = MOST_PROCESSES;
	char pid[16];

	if (!ASK(query, nvmlDeviceGetComputeRunningProcesses_v3, &count, processes))
		return;
	for (unsigned int i = 0; i < count && i < MOST_PROCESSES; i++) {
		const unsigned long long bytes = processes[i].bytes;

		TEXT_FORMAT(pid, "%u", processes[i].pid);
		tallies_add(&query->health->processes, pid,
			    fact_of(bytes == UINT64_MAX ? 0 : (int64_t)(bytes >> 20)));
	}
}

/* The sum over every link, in one call; older drivers need one for each. */
static struct fact sum_over_links(struct query *query, unsigned int id, unsigned int older_call)
{
	nv_field fields[NV_NVLINK_MAX_LINKS];
	struct tallies sum = { 0 };
	unsigned long long count = 0;

	for (unsigned int link = 0; link < ARRAY_SIZE(fields); link++)
		fields[link] =
			(nv_field){ .id = id, .scope = link, .result = NV_ERROR_NOT_SUPPORTED };
	ASK(query, nvmlDeviceGetFieldValues, ARRAY_SIZE(fields), fields);
	for (unsigned int link = 0; link < ARRAY_SIZE(fields); link++)
		if (fields[link].result == NV_SUCCESS && query_field_value(&fields[link]) >= 0)
			tallies_add(&sum, "", fact_of(query_field_value(&fields[link])));

	const unsigned int older_links =
		sum.count || older_call == NO_OLDER_CALL ? 0 : ARRAY_SIZE(fields);

	for (unsigned int link = 0; link < older_links; link++)
		if (ASK(query, nvmlDeviceGetNvLinkErrorCounter, link, older_call, &count) &&
		    count <= INT64_MAX)
			tallies_add(&sum, "", fact_of((int64_t)count));
	return fact_or(tallies_get(&sum, ""), fact_absent());
}

void nvml_read_details(struct query *query, struct gpu *gpu)
{
	read_labels(query, gpu);
	read_memory(query);
	read_processes(query);
	for (size_t i = 0; fact_true(gpu->health.nvlinks) && i < ARRAY_SIZE(nvlink_counters); i++)
		tallies_add(&gpu->health.counters, nvlink_counters[i].counter,
			    sum_over_links(query, nvlink_counters[i].field,
					   nvlink_counters[i].older_call));
}
