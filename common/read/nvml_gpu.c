#include "read/nvml_gpu.h"

#include <stddef.h>

#include "base/text.h"

/* A value past these is rubbish from a sick driver, and proves nothing. */
#define HOTTEST 150
#define COLDEST (-100)
#define MOST_NVLINKS 64
#define LARGEST_COUNT UINT32_MAX

struct query {
	const struct nvml *nvml;
	nv_device device;
	struct gpu_health *health;
	unsigned int result; /* of the last call */
	bool denied;
};

/* Call an NVML function on the GPU, and say whether it succeeded. */
#define ASK(query, symbol, ...) \
	answered(query, NVML_CALL((query)->nvml, symbol, (query)->device, __VA_ARGS__))

static bool answered(struct query *query, unsigned int result)
{
	query->result = result;
	query->denied |= result == NV_ERROR_NO_PERMISSION;
	if (result == NV_ERROR_GPU_IS_LOST)
		query->health->access = fact_of(ACCESS_LOST);
	if (result == NV_ERROR_RESET_REQUIRED && fact_is(query->health->access, ACCESS_OK))
		query->health->access = fact_of(ACCESS_NEEDS_RESET);
	return result == NV_SUCCESS;
}

/* The fact for a value that the last call gave, or failed to give. */
static struct fact outcome(const struct query *query, int64_t value, int64_t least, int64_t most)
{
	switch (query->result) {
	case NV_SUCCESS:
		return value >= least && value <= most ? fact_of(value) : fact_unreadable();
	case NV_ERROR_INVALID_ARGUMENT:
	case NV_ERROR_NOT_SUPPORTED:
	case NV_ERROR_NO_PERMISSION:
	case NV_ERROR_NOT_FOUND:
	case NV_ERROR_FUNCTION_NOT_FOUND:
	case NV_ERROR_OPERATING_SYSTEM:
	case NV_ERROR_NO_DATA:
	case NV_ERROR_ARGUMENT_VERSION_MISMATCH:
	case NV_ERROR_DEPRECATED:
	/* These two are reported once, as the GPU's access. */
	case NV_ERROR_GPU_IS_LOST:
	case NV_ERROR_RESET_REQUIRED:
		return fact_absent();
	default:
		return fact_unreadable();
	}
}

static struct fact flag(const struct query *query, unsigned int value)
{
	return outcome(query, value, 0, 1);
}

static int64_t field_value(const nv_field *field)
{
	switch (field->type) {
	case NV_VALUE_TYPE_UNSIGNED_INT:
		return field->value.unsigned_int;
	case NV_VALUE_TYPE_UNSIGNED_LONG:
		return (int64_t)field->value.unsigned_long;
	case NV_VALUE_TYPE_UNSIGNED_LONG_LONG:
	case NV_VALUE_TYPE_SIGNED_LONG_LONG:
		return field->value.long_long;
	case NV_VALUE_TYPE_SIGNED_INT:
		return field->value.signed_int;
	case NV_VALUE_TYPE_UNSIGNED_SHORT:
		return field->value.unsigned_short;
	default:
		return INT64_MIN;
	}
}

/* A field has a result of its own, beside that of the call. */
static struct fact ask_field(struct query *query, nv_field field, int64_t least, int64_t most)
{
	field.result = NV_ERROR_NOT_SUPPORTED;
	if (ASK(query, nvmlDeviceGetFieldValues, 1, &field))
		answered(query, field.result);
	return outcome(query, field_value(&field), least, most);
}

#define FIELD_ID(name) ((nv_field){ .id = NV_FI_DEV_##name })

static void read_identity(struct query *query, struct gpu *gpu)
{
	char text[sizeof(gpu->model) + 1] = "";
	unsigned int minor = 0;
	unsigned int mig = 0;
	unsigned int pending_mig = 0;

	if (ASK(query, nvmlDeviceGetName, text, sizeof(text) - 1))
		TEXT_COPY(gpu->model, text);
	if (ASK(query, nvmlDeviceGetUUID, text, sizeof(text) - 1))
		TEXT_COPY(gpu->uuid, text);
	if (ASK(query, nvmlDeviceGetSerial, text, sizeof(text) - 1))
		TEXT_COPY(gpu->serial, text);
	if (ASK(query, nvmlDeviceGetMinorNumber, &minor))
		gpu->minor = fact_of(minor);
	ASK(query, nvmlDeviceGetMigMode, &mig, &pending_mig);
	gpu->health.mig = flag(query, mig);
}

static void read_recovery(struct query *query)
{
	struct fact action = ask_field(query, FIELD_ID(GET_GPU_RECOVERY_ACTION), 0, UINT8_MAX);

	/* Drivers before 565 have two flags instead. */
	if (action.state == FACT_ABSENT) {
		action = ask_field(query, FIELD_ID(RESET_STATUS), RECOVERY_NONE, RECOVERY_RESET);
		if (!fact_true(action) &&
		    fact_true(ask_field(query, FIELD_ID(DRAIN_AND_RESET_STATUS), 0, 1)))
			action = fact_of(RECOVERY_DRAIN_AND_RESET);
	}
	query->health->recovery = action;
}

static void read_memory_errors(struct query *query)
{
	nv_sram sram = { .version = NV_VERSION(sizeof(sram), 1U) };
	unsigned long long count = 0;

	ASK(query, nvmlDeviceGetTotalEccErrors, NV_MEMORY_ERROR_TYPE_UNCORRECTED, NV_VOLATILE_ECC,
	    &count);
	query->health->ecc_uncorrected = outcome(query, (int64_t)count, 0, LARGEST_COUNT - 1);
	ASK(query, nvmlDeviceGetSramEccErrorStatus, &sram);
	query->health->sram_threshold = flag(query, sram.threshold_exceeded);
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
	health->remap_pending = flag(query, pending);
	health->remap_failed = flag(query, failed);
	ASK(query, nvmlDeviceGetRepairStatus, &repair);
	health->repair_pending = flag(query, repair.channel_pending | repair.tpc_pending);
	ASK(query, nvmlDeviceGetUnrepairableMemoryFlag_v1, &memory);
	health->unrepairable = flag(query, memory.unrepairable);
}

static void read_retired_pages(struct query *query)
{
	unsigned int pending = 0;

	ASK(query, nvmlDeviceGetRetiredPagesPendingStatus, &pending);
	query->health->retirement_pending = flag(query, pending);
	if (!fact_measured(query->health->retirement_pending))
		return;

	const struct fact single = ask_field(query, FIELD_ID(RETIRED_SBE), 0, UINT16_MAX);
	const struct fact twice = ask_field(query, FIELD_ID(RETIRED_DBE), 0, UINT16_MAX);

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
	query->health->slowdown = outcome(query, (int64_t)reasons, 0, UINT16_MAX);
	ASK(query, nvmlDeviceGetUtilizationRates, &utilization);
	query->health->utilization = outcome(query, utilization.gpu, 0, 100);
	ASK(query, nvmlDeviceGetPerformanceState, &state);
	query->health->performance_state = outcome(query, state, 0, UINT8_MAX);
}

static struct fact ask_threshold(struct query *query, unsigned int which)
{
	unsigned int degrees = 0;

	ASK(query, nvmlDeviceGetTemperatureThreshold, which, &degrees);
	return outcome(query, degrees, 0, HOTTEST);
}

static void read_temperatures(struct query *query)
{
	struct gpu_health *health = query->health;
	nv_temperature now = { .version = NV_VERSION(sizeof(now), 1U),
			       .sensor = NV_TEMPERATURE_GPU };
	nv_margin margin = { .version = NV_VERSION(sizeof(margin), 1U) };
	unsigned int degrees = 0;

	if (!ASK(query, nvmlDeviceGetTemperatureV, &now) &&
	    ASK(query, nvmlDeviceGetTemperature, NV_TEMPERATURE_GPU, &degrees))
		now.degrees = (int)degrees;
	health->temperature = outcome(query, now.degrees, COLDEST, HOTTEST);
	health->slowdown_temperature = ask_threshold(query, NV_TEMPERATURE_THRESHOLD_SLOWDOWN);
	health->operating_temperature = ask_threshold(query, NV_TEMPERATURE_THRESHOLD_GPU_MAX);
	health->memory_operating_temperature =
		ask_threshold(query, NV_TEMPERATURE_THRESHOLD_MEM_MAX);
	health->memory_temperature = ask_field(query, FIELD_ID(MEMORY_TEMP), COLDEST, HOTTEST);
	/* From Ada on, the absolute limits are giving way to margins. Those lie at or below zero.
	 */
	health->slowdown_margin =
		ask_field(query, FIELD_ID(TEMPERATURE_SLOWDOWN_TLIMIT), COLDEST, 0);
	if (fact_measured(health->slowdown_margin)) {
		ASK(query, nvmlDeviceGetMarginTemperature, &margin);
		health->margin = outcome(query, margin.degrees, COLDEST, HOTTEST);
	}
}

/* 1 for a link that is active or asleep, which the older call does not tell from inactive. */
static struct fact ask_nvlink(struct query *query, unsigned int link)
{
	unsigned int active = 0;

	ASK(query, nvmlDeviceGetNvLinkState, link, &active);

	const struct fact simple = flag(query, active);

	if (fact_true(simple))
		return simple;

	const struct fact state =
		ask_field(query, (nv_field){ .id = NV_FI_DEV_NVLINK_GET_STATE, .scope = link }, 0,
			  NV_NVLINK_STATE_SLEEP);

	return fact_measured(state) ? fact_of(state.value != 0) : simple;
}

static void read_nvlinks(struct query *query)
{
	const struct fact count = ask_field(query, FIELD_ID(NVLINK_LINK_COUNT), 0, MOST_NVLINKS);
	/* The count may leave out links that are down, wherever they lie among the others. */
	const int64_t places =
		fact_is(count, 0) ? 0 : fact_max(fact_of(NV_NVLINK_MAX_LINKS), count).value;
	struct fact active = places ? fact_absent() : fact_of(0);

	for (unsigned int link = 0; link < places && active.state != FACT_UNREADABLE; link++) {
		const struct fact state = ask_nvlink(query, link);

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
	health->fabric_state = outcome(query, fabric.state, FABRIC_NOT_STARTED, FABRIC_COMPLETED);
	if (!fact_is(health->fabric_state, FABRIC_COMPLETED))
		return;
	health->fabric_error =
		fact_of(fabric.status != NV_SUCCESS && fabric.status != NV_ERROR_NOT_SUPPORTED);
	health->fabric_health = fabric.summary ? fact_of(fabric.summary) : fact_absent();
}

void nvml_read_gpu(const struct nvml *nvml, nv_device device, struct gpu *gpu, struct facts *part)
{
	static void (*const steps[])(struct query * query) = {
		read_recovery, read_memory_errors, read_row_remapping, read_retired_pages,
		read_clocks,   read_temperatures,  read_nvlinks,       read_fabric,
	};
	struct query query = { .nvml = nvml, .device = device, .health = &gpu->health };

	gpu->health.access = fact_of(ACCESS_OK);
	read_identity(&query, gpu);
	/* Each call to a sick GPU can take seconds, and would add nothing. */
	for (size_t i = 0; i < ARRAY_SIZE(steps) && fact_is(gpu->health.access, ACCESS_OK); i++)
		steps[i](&query);
	if (query.denied)
		facts_note(part, "some GPU readings, such as the SRAM threshold, were skipped, as "
				 "they need root");
}
