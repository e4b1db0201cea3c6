#include "accel/nvidia/nvml_gpu.h"

#include <stddef.h>

#include "accel/nvidia/nvml_query.h"
#include "base/text.h"

/* A value past these is invalid, as from a sick driver, and proves nothing. */
#define HOTTEST 150
#define COLDEST (-100)
#define LARGEST_COUNT UINT32_MAX
#define FASTEST_MHZ 10000
#define MOST_MILLIWATTS 10000000

static void read_identity(struct query *query, struct gpu *gpu)
{
	char text[sizeof(gpu->model) + 1] = "";
	unsigned int minor = 0;
	unsigned int mig = 0;
	unsigned int pending_mig = 0;

	if (ASK(query, nvmlDeviceGetName, text, sizeof(text) - 1))
		TEXT_COPY(gpu->model, text);
	if (ASK(query, nvmlDeviceGetUUID, text, sizeof(text) - 1) && gpu_uuid_is_sound(text))
		TEXT_COPY(gpu->uuid, text);
	if (ASK(query, nvmlDeviceGetSerial, text, sizeof(text) - 1))
		TEXT_COPY(gpu->serial, text);
	if (ASK(query, nvmlDeviceGetMinorNumber, &minor))
		gpu->minor = fact_of(minor);
	ASK(query, nvmlDeviceGetMigMode, &mig, &pending_mig);
	gpu->health.mig = query_flag(query, mig);
}

static void read_recovery(struct query *query)
{
	struct fact action = query_field(query, FIELD_ID(GET_GPU_RECOVERY_ACTION), 0, UINT8_MAX);

	/* Drivers before 565 have two flags instead. */
	if (action.state == FACT_ABSENT) {
		action = query_field(query, FIELD_ID(RESET_STATUS), RECOVERY_NONE, RECOVERY_RESET);
		if (!fact_true(action) &&
		    fact_true(query_field(query, FIELD_ID(DRAIN_AND_RESET_STATUS), 0, 1)))
			action = fact_of(RECOVERY_DRAIN_AND_RESET);
	}
	query->health->recovery = action;
}

static struct fact ask_ecc(struct query *query, unsigned int type)
{
	unsigned long long count = 0;

	ASK(query, nvmlDeviceGetTotalEccErrors, type, NV_VOLATILE_ECC, &count);
	return query_outcome(query, (int64_t)count, 0, LARGEST_COUNT - 1);
}

static void read_memory_errors(struct query *query)
{
	nv_sram sram = { .version = NV_VERSION(sizeof(sram), 1U) };
	unsigned long long count = 0;

	query->health->ecc_uncorrected = ask_ecc(query, NV_MEMORY_ERROR_TYPE_UNCORRECTED);
	if (ASK(query, nvmlDeviceGetTotalEccErrors, NV_MEMORY_ERROR_TYPE_CORRECTED, NV_VOLATILE_ECC,
		&count))
		tallies_set(&query->health->counters, "ecc_corrected", fact_of((int64_t)count));
	tallies_set(&query->health->counters, "pcie_replays",
		    fact_or(query_field(query, FIELD_ID(PCIE_REPLAY_COUNTER), 0, LARGEST_COUNT - 1),
			    fact_absent()));
	ASK(query, nvmlDeviceGetSramEccErrorStatus, &sram);
	query->health->sram_threshold = query_flag(query, sram.threshold_exceeded);
}

static void read_row_remapping(struct query *query)
{
	struct gpu_health *health = query->health;
	nv_repair repair = { .version = NV_VERSION(sizeof(repair), 1U) };
	nv_unrepairable memory = { 0 };
	unsigned int rows[2] = { 0 };
	unsigned int pending = 0;
	unsigned int failed = 0;

	ASK(query, nvmlDeviceGetRemappedRows, &rows[0], &rows[1], &pending, &failed);
	health->remap_pending = query_flag(query, pending);
	health->remap_failed = query_flag(query, failed);
	ASK(query, nvmlDeviceGetRepairStatus, &repair);
	health->repair_pending = query_flag(query, repair.channel_pending | repair.tpc_pending);
	ASK(query, nvmlDeviceGetUnrepairableMemoryFlag_v1, &memory);
	health->unrepairable = query_flag(query, memory.unrepairable);
}

static void read_retired_pages(struct query *query)
{
	unsigned int pending = 0;

	ASK(query, nvmlDeviceGetRetiredPagesPendingStatus, &pending);
	query->health->retirement_pending = query_flag(query, pending);
	if (!fact_measured(query->health->retirement_pending))
		return;

	const struct fact single = query_field(query, FIELD_ID(RETIRED_SBE), 0, UINT16_MAX);
	const struct fact twice = query_field(query, FIELD_ID(RETIRED_DBE), 0, UINT16_MAX);

	if (fact_measured(single) && fact_measured(twice))
		query->health->retired_pages = fact_of(single.value + twice.value);
	else
		query->health->retired_pages = fact_measured(single) ? twice : single;
}

static void read_clocks(struct query *query)
{
	unsigned long long reasons = 0;
	nv_utilization utilization = { 0 };
	unsigned int state = 0;

	if (!ASK(query, nvmlDeviceGetCurrentClocksEventReasons, &reasons))
		ASK(query, nvmlDeviceGetCurrentClocksThrottleReasons, &reasons);
	query->health->slowdown = query_outcome(query, (int64_t)reasons, 0, UINT16_MAX);
	ASK(query, nvmlDeviceGetUtilizationRates, &utilization);
	query->health->utilization = query_outcome(query, utilization.gpu, 0, 100);
	query->health->memory_utilization = query_outcome(query, utilization.memory, 0, 100);
	ASK(query, nvmlDeviceGetPerformanceState, &state);
	query->health->performance_state = state == NV_PSTATE_UNKNOWN
						   ? fact_absent()
						   : query_outcome(query, state, 0, UINT8_MAX);
}

static struct fact ask_threshold(struct query *query, unsigned int which)
{
	unsigned int degrees = 0;

	ASK(query, nvmlDeviceGetTemperatureThreshold, which, &degrees);
	return query_outcome(query, degrees, 0, HOTTEST);
}

static struct fact ask_temperature(struct query *query)
{
	nv_temperature now = { .version = NV_VERSION(sizeof(now), 1U),
			       .sensor = NV_TEMPERATURE_GPU };
	unsigned int degrees = 0;

	if (!ASK(query, nvmlDeviceGetTemperatureV, &now) &&
	    ASK(query, nvmlDeviceGetTemperature, NV_TEMPERATURE_GPU, &degrees))
		now.degrees = (int)degrees;
	return query_outcome(query, now.degrees, COLDEST, HOTTEST);
}

static void read_temperatures(struct query *query)
{
	struct gpu_health *health = query->health;
	nv_margin margin = { .version = NV_VERSION(sizeof(margin), 1U) };

	health->temperature = ask_temperature(query);
	health->slowdown_temperature = ask_threshold(query, NV_TEMPERATURE_THRESHOLD_SLOWDOWN);
	health->operating_temperature = ask_threshold(query, NV_TEMPERATURE_THRESHOLD_GPU_MAX);
	health->memory_operating_temperature =
		ask_threshold(query, NV_TEMPERATURE_THRESHOLD_MEM_MAX);
	health->memory_temperature = query_field(query, FIELD_ID(MEMORY_TEMP), COLDEST, HOTTEST);
	/* From Ada on, the absolute limits are giving way to margins. Those lie at or below zero.
	 */
	health->slowdown_margin =
		query_field(query, FIELD_ID(TEMPERATURE_SLOWDOWN_TLIMIT), COLDEST, 0);
	if (fact_measured(health->slowdown_margin)) {
		ASK(query, nvmlDeviceGetMarginTemperature, &margin);
		health->margin = query_outcome(query, margin.degrees, COLDEST, HOTTEST);
	}
}

/* 1 for a link that is active or asleep, which the older call does not tell from inactive. */
static struct fact ask_nvlink(struct query *query, unsigned int link)
{
	unsigned int active = 0;

	ASK(query, nvmlDeviceGetNvLinkState, link, &active);

	const struct fact simple = query_flag(query, active);

	if (fact_true(simple))
		return simple;

	const struct fact state =
		query_field(query, (nv_field){ .id = NV_FI_DEV_NVLINK_GET_STATE, .scope = link }, 0,
			    NV_NVLINK_STATE_SLEEP);

	return fact_measured(state) ? fact_of(state.value != 0) : simple;
}

static void read_nvlinks(struct query *query)
{
	const struct fact count = query_field(query, FIELD_ID(NVLINK_LINK_COUNT), 0, MOST_NVLINKS);
	/* The count may leave out links that are down, wherever they lie among the others. */
	const int64_t places =
		fact_is(count, 0) ? 0 : fact_max(fact_of(NV_NVLINK_MAX_LINKS), count).value;
	struct fact active = places ? fact_absent() : fact_of(0);

	for (unsigned int link = 0; link < places && active.state != FACT_UNREADABLE; link++) {
		const struct fact state = ask_nvlink(query, link);

		query->active_nvlinks |= (uint64_t)fact_true(state) << link;
		if (state.state != FACT_ABSENT)
			active = fact_measured(state) ? fact_of(active.value + state.value) : state;
	}
	query->health->nvlinks = active;
}

static bool ask_fabric(struct query *query, nv_fabric *fabric)
{
	nv_fabric_v1 oldest = { 0 };

	*fabric = (nv_fabric){ .version = NV_VERSION(sizeof(*fabric), 3U) };
	if (ASK(query, nvmlDeviceGetGpuFabricInfoV, fabric))
		return true;
	*fabric = (nv_fabric){ .version = NV_VERSION(offsetof(nv_fabric, summary), 2U) };
	if (ASK(query, nvmlDeviceGetGpuFabricInfoV, fabric))
		return true;
	if (!ASK(query, nvmlDeviceGetGpuFabricInfo, &oldest))
		return false;
	*fabric = (nv_fabric){ .state = oldest.state, .status = oldest.status };
	return true;
}

static void read_fabric(struct query *query)
{
	struct gpu_health *health = query->health;
	nv_fabric fabric;

	/* State 0 is a GPU outside any fabric. */
	if (ask_fabric(query, &fabric) && fabric.state == 0)
		return;
	health->fabric_state =
		query_outcome(query, fabric.state, FABRIC_NOT_STARTED, FABRIC_COMPLETED);
	if (!fact_is(health->fabric_state, FABRIC_COMPLETED))
		return;
	health->fabric_error = fabric.status > NV_ERROR_UNKNOWN
				       ? fact_unreadable()
				       : fact_of(fabric.status != NV_SUCCESS &&
						 fabric.status != NV_ERROR_NOT_SUPPORTED);
	health->fabric_health = fabric.summary ? fact_of(fabric.summary) : fact_absent();
	health->fabric_mask = fabric.health_mask ? fact_of(fabric.health_mask) : fact_absent();
	/* The header defines 14 bits. The top eight are set only in an invalid value. */
	if (fabric.health_mask >> 24)
		health->fabric_mask = fact_unreadable();
}

static void read_power_limit(struct query *query)
{
	unsigned int milliwatts = 0;

	ASK(query, nvmlDeviceGetEnforcedPowerLimit, &milliwatts);
	query->health->power_limit_w =
		query_outcome(query, milliwatts / 1000, 1, MOST_MILLIWATTS / 1000);
}

static void read_ecc_mode(struct query *query)
{
	unsigned int current = 0;
	unsigned int pending = 0;

	ASK(query, nvmlDeviceGetEccMode, &current, &pending);
	query->health->ecc_mode = query_flag(query, current);
}

void nvml_read_gpu(const struct nvml *nvml, nv_device device, struct nvml_extras extras,
		   struct gpu *gpu, struct facts *part)
{
	static void (*const steps[])(struct query * query) = {
		read_recovery,      read_memory_errors, read_row_remapping,
		read_retired_pages, read_clocks,        read_temperatures,
		read_nvlinks,       read_fabric,        nvml_read_counters,
	};
	struct query query = { .nvml = nvml, .device = device, .health = &gpu->health };

	gpu->health.access = fact_of(ACCESS_OK);
	read_identity(&query, gpu);
	/* Each call to a sick GPU can take seconds, and would add nothing. */
	for (size_t i = 0; i < ARRAY_SIZE(steps) && fact_is(gpu->health.access, ACCESS_OK); i++)
		steps[i](&query);
	if (extras.labels && fact_is(gpu->health.access, ACCESS_OK))
		nvml_read_labels(&query, gpu);
	if (extras.power_limit && fact_is(gpu->health.access, ACCESS_OK))
		read_power_limit(&query);
	if (extras.ecc_mode && fact_is(gpu->health.access, ACCESS_OK))
		read_ecc_mode(&query);
	if (extras.labels && fact_is(gpu->health.access, ACCESS_OK))
		nvml_read_newer_links(&query, gpu);
	/* It tells whether our own open has started the probe anew. */
	if (fact_is(gpu->health.fabric_state, FABRIC_IN_PROGRESS) && !extras.labels)
		nvml_read_persistence(&query);
	if (extras.use && fact_is(gpu->health.access, ACCESS_OK))
		nvml_read_use(&query);
	if (!nvml->nvmlDeviceGetSramEccErrorStatus && fact_measured(gpu->health.remap_failed))
		facts_note(part, "the GPUs' SRAM threshold was skipped, as the driver is too old");
	if (query.denied)
		facts_note(part, "some GPU readings, such as the SRAM threshold, were skipped, as "
				 "they need root");
}

static struct fact if_valid(const struct query *query, unsigned int value, int64_t most)
{
	return fact_or(query_outcome(query, value, 1, most), fact_absent());
}

struct gpu_sample nvml_sample_gpu(const struct nvml *nvml, nv_device device)
{
	struct gpu_health ignored = { 0 };
	struct query query = { .nvml = nvml, .device = device, .health = &ignored };
	struct gpu_sample sample = { 0 };
	unsigned int value = 0;

	ASK(&query, nvmlDeviceGetClockInfo, NV_CLOCK_SM, &value);
	sample.clock_mhz = if_valid(&query, value, FASTEST_MHZ);
	ASK(&query, nvmlDeviceGetPowerUsage, &value);
	sample.power_mw = if_valid(&query, value, MOST_MILLIWATTS);
	ASK(&query, nvmlDeviceGetEnforcedPowerLimit, &value);
	sample.power_limit_mw = if_valid(&query, value, MOST_MILLIWATTS);
	sample.temperature = fact_or(ask_temperature(&query), fact_absent());
	sample.ecc_corrected =
		fact_or(ask_ecc(&query, NV_MEMORY_ERROR_TYPE_CORRECTED), fact_absent());
	sample.ecc_uncorrected =
		fact_or(ask_ecc(&query, NV_MEMORY_ERROR_TYPE_UNCORRECTED), fact_absent());
	return sample;
}
