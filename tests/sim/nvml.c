/* A stand-in for libnvidia-ml.so.1. Without knobs each GPU is a healthy, idle H100 SXM. It opens
 * device files as the real library does; tests/nvml holds the two against each other. */
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "accel/nvidia/nvml_abi.h"
#include "device.h"
#include "knobs.h"

#define DECLARE(symbol, ...) \
	__attribute__((visibility("default"))) unsigned int symbol(__VA_ARGS__);
NV_FUNCTIONS(DECLARE)

#define UNSUPPORTED (-1000)

struct nv_opaque {
	char address[16];
	struct gpu_file files[3]; /* one from the start, and two more with its first handle */
	unsigned int opened;
	bool failed_to_open;
};

static struct nv_opaque gpus[MOST_GPUS];
static unsigned int gpu_count;

__attribute__((constructor)) static void on_load(void)
{
	knobs_record("load");
}

static unsigned int result_of(const char *folder, const char *knob)
{
	long long ignored = 0;

	return knob_number(folder, knob, &ignored);
}

/* The knob "every_call" overrides all the others. */
static unsigned int ask(nv_device gpu, const char *name, long long *value)
{
	unsigned int result = result_of(gpu->address, "every_call");

	if (!result)
		result = knob_number(gpu->address, name, value);
	return !result && *value == UNSUPPORTED ? NV_ERROR_NOT_SUPPORTED : result;
}

static unsigned int answer(nv_device gpu, const char *name, long long healthy, unsigned int *out)
{
	const unsigned int result = ask(gpu, name, &healthy);

	*out = (unsigned int)healthy;
	return result;
}

static unsigned int answer_long(nv_device gpu, const char *name, long long healthy,
				unsigned long long *out)
{
	const unsigned int result = ask(gpu, name, &healthy);

	*out = (unsigned long long)healthy;
	return result;
}

static unsigned int answer_text(nv_device gpu, const char *name, const char *healthy, char *out,
				unsigned int size)
{
	snprintf(out, size, "%s", healthy);
	return knob_text(gpu->address, name, out, size);
}

/* Returns 0 or an errno value. */
static int open_again(nv_device gpu)
{
	struct gpu_file *file = &gpu->files[gpu->opened];

	if (device_open(file, gpu->address, true) < 0)
		return errno;
	gpu->opened++;
	return device_await(file);
}

static void close_all(nv_device gpu)
{
	while (gpu->opened)
		close(gpu->files[--gpu->opened].fd);
}

/* It opens every GPU that it can. One that fails with EIO is listed, and has no handle; any other
 * that fails is left out, and the rest are numbered without it. */
unsigned int nvmlInit_v2(void)
{
	struct gpu_name names[MOST_GPUS];
	const unsigned int result = result_of(".", "init");
	const unsigned int count = result ? 0 : knobs_list_gpus(names);

	gpu_count = 0;
	for (unsigned int i = 0; i < count; i++) {
		nv_device gpu = &gpus[gpu_count];

		memcpy(gpu->address, names[i].address, sizeof(gpu->address));

		const int failure = open_again(gpu);

		if (failure)
			close_all(gpu);
		gpu->failed_to_open = failure;
		gpu_count += !failure || failure == EIO;
	}
	return result;
}

unsigned int nvmlShutdown(void)
{
	while (gpu_count)
		close_all(&gpus[--gpu_count]);
	return result_of(".", "shutdown");
}

unsigned int nvmlSystemGetDriverVersion(char *version, unsigned int size)
{
	snprintf(version, size, "580.105.08");
	return knob_text(".", "version", version, size);
}

unsigned int nvmlDeviceGetCount_v2(unsigned int *count)
{
	long long value = gpu_count;
	const unsigned int result = knob_number(".", "count", &value);

	*count = (unsigned int)value;
	return result;
}

unsigned int nvmlDeviceGetHandleByIndex_v2(unsigned int index, nv_device *gpu)
{
	if (index >= gpu_count)
		return NV_ERROR_INVALID_ARGUMENT;
	*gpu = &gpus[index];
	knobs_record(gpus[index].address);
	if (gpus[index].failed_to_open)
		return NV_ERROR_UNKNOWN;
	while (gpus[index].opened < 3)
		if (open_again(*gpu))
			return NV_ERROR_UNKNOWN;
	return result_of(gpus[index].address, "handle");
}

unsigned int nvmlDeviceGetHandleByPciBusId_v2(const char *address, nv_device *gpu)
{
	for (unsigned int index = 0; index < gpu_count; index++)
		if (strcmp(gpus[index].address, address) == 0)
			return nvmlDeviceGetHandleByIndex_v2(index, gpu);
	return NV_ERROR_NOT_FOUND;
}

unsigned int nvmlDeviceGetPciInfo_v3(nv_device gpu, nv_pci *pci)
{
	*pci = (nv_pci){ .bus = (unsigned int)strtoul(gpu->address + strlen("0000:"), NULL, 16) };
	return NV_SUCCESS;
}

unsigned int nvmlDeviceGetName(nv_device gpu, char *name, unsigned int size)
{
	return answer_text(gpu, "model", "NVIDIA H100 80GB HBM3", name, size);
}

unsigned int nvmlDeviceGetUUID(nv_device gpu, char *uuid, unsigned int size)
{
	return answer_text(gpu, "uuid", "", uuid, size);
}

unsigned int nvmlDeviceGetSerial(nv_device gpu, char *serial, unsigned int size)
{
	return answer_text(gpu, "serial", "1650000000042", serial, size);
}

unsigned int nvmlDeviceGetMinorNumber(nv_device gpu, unsigned int *minor)
{
	return answer(gpu, "minor", 0, minor);
}

unsigned int nvmlDeviceGetEccMode(nv_device gpu, unsigned int *current, unsigned int *pending)
{
	*pending = 1;
	return answer(gpu, "ecc_mode", 1, current);
}

unsigned int nvmlDeviceGetMigMode(nv_device gpu, unsigned int *current, unsigned int *pending)
{
	*pending = 0;
	return answer(gpu, "mig", 0, current);
}

/* The first links are active, the next asleep, and the rest down. */
static unsigned int link_state(nv_device gpu, unsigned int link, unsigned int *state)
{
	unsigned int count = 0;
	unsigned int active = 0;
	unsigned int asleep = 0;
	const unsigned int result = answer(gpu, "nvlink_count", NV_NVLINK_MAX_LINKS, &count) |
				    answer(gpu, "nvlinks_active", count, &active) |
				    answer(gpu, "nvlinks_asleep", 0, &asleep);

	*state = link >= active && link < active + asleep ? NV_NVLINK_STATE_SLEEP : link < active;
	return !result && link >= count ? NV_ERROR_INVALID_ARGUMENT : result;
}

unsigned int nvmlDeviceGetNvLinkState(nv_device gpu, unsigned int link, unsigned int *active)
{
	const unsigned int result = link_state(gpu, link, active);

	*active = *active == 1;
	return result;
}

static unsigned int answer_slowdown_time(nv_device gpu, nv_field *field)
{
	static const char *const knobs[] = { "heat_ns", "overheating_ns", "brake_ns" };
	const size_t which = field->id - NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN;

	field->type = NV_VALUE_TYPE_UNSIGNED_LONG_LONG;
	field->value.long_long = 0;
	return which < 3 ? ask(gpu, knobs[which], &field->value.long_long) : NV_ERROR_NOT_SUPPORTED;
}

static unsigned int answer_field(nv_device gpu, nv_field *field)
{
	static const struct {
		unsigned int id;
		const char *knob;
		long long healthy;
	} fields[] = {
		{ NV_FI_DEV_RETIRED_SBE, "retired_single", 0 },
		{ NV_FI_DEV_RETIRED_DBE, "retired_double", 0 },
		{ NV_FI_DEV_MEMORY_TEMP, "memory_temperature", 38 },
		{ NV_FI_DEV_NVLINK_LINK_COUNT, "nvlink_count", NV_NVLINK_MAX_LINKS },
		{ NV_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT, "slowdown_margin", -2 },
		{ NV_FI_DEV_PCIE_REPLAY_COUNTER, "pcie_replays", 150 },
		{ NV_FI_DEV_NVLINK_ERROR_DL_REPLAY, "nvlink_replays", 40 },
		{ NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY, "nvlink_recoveries", 0 },
		{ NV_FI_DEV_NVLINK_ERROR_DL_CRC, "nvlink_crc", 900 },
		{ NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS, "nvlink_failed",
		  UNSUPPORTED },
		{ NV_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS, "nvlink_symbol_errors", UNSUPPORTED },
		{ NV_FI_DEV_NVLINK_COUNT_RCV_ERRORS, "nvlink_rx_errors", UNSUPPORTED },
		{ NV_FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS, "nvlink_integrity",
		  UNSUPPORTED },
		{ NV_FI_DEV_NVLINK_COUNT_EFFECTIVE_ERRORS, "nvlink_effective", UNSUPPORTED },
		{ NV_FI_DEV_C2C_LINK_COUNT, "c2c_count", UNSUPPORTED },
		{ NV_FI_DEV_C2C_LINK_ERROR_INTR, "c2c_crc", UNSUPPORTED },
		{ NV_FI_DEV_RESET_STATUS, "reset_status", UNSUPPORTED },
		{ NV_FI_DEV_DRAIN_AND_RESET_STATUS, "drain_and_reset_status", UNSUPPORTED },
		{ NV_FI_DEV_GET_GPU_RECOVERY_ACTION, "recovery", 0 },
	};

	if (field->id >= NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN)
		return answer_slowdown_time(gpu, field);
	field->type = field->id == NV_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT
			      ? NV_VALUE_TYPE_SIGNED_INT
			      : NV_VALUE_TYPE_UNSIGNED_INT;
	if (field->id == NV_FI_DEV_NVLINK_GET_STATE)
		return link_state(gpu, field->scope, &field->value.unsigned_int);
	if (field->id == NV_FI_DEV_C2C_LINK_GET_STATUS)
		return field->scope ? answer(gpu, "c2c_others", 1, &field->value.unsigned_int)
				    : answer(gpu, "c2c_first", 1, &field->value.unsigned_int);
	/* The knob makes one link alone fail to answer. */
	if (field->id == NV_FI_DEV_NVLINK_ERROR_DL_CRC && field->scope == 1 &&
	    result_of(gpu->address, "second_link_crc"))
		return result_of(gpu->address, "second_link_crc");
	for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]); i++)
		if (fields[i].id == field->id)
			return answer(gpu, fields[i].knob, fields[i].healthy,
				      &field->value.unsigned_int);
	return NV_ERROR_NOT_SUPPORTED;
}

unsigned int nvmlDeviceGetFieldValues(nv_device gpu, int count, nv_field *fields)
{
	for (int i = 0; i < count; i++)
		fields[i].result = answer_field(gpu, &fields[i]);
	return NV_SUCCESS;
}

/* Correctable and lifetime counts are high, as on many a healthy GPU. */
unsigned int nvmlDeviceGetTotalEccErrors(nv_device gpu, unsigned int type, unsigned int counter,
					 unsigned long long *count)
{
	if (type == NV_MEMORY_ERROR_TYPE_UNCORRECTED && counter == NV_VOLATILE_ECC)
		return answer_long(gpu, "ecc_uncorrected", 0, count);
	return answer_long(gpu, counter == NV_VOLATILE_ECC ? "ecc_corrected" : "ecc_other", 1234,
			   count);
}

unsigned int nvmlDeviceGetRemappedRows(nv_device gpu, unsigned int *corrected,
				       unsigned int *uncorrected, unsigned int *pending,
				       unsigned int *failed)
{
	*corrected = *uncorrected = 1;
	return answer(gpu, "remap_pending", 0, pending) | answer(gpu, "remap_failed", 0, failed);
}

unsigned int nvmlDeviceGetRetiredPagesPendingStatus(nv_device gpu, unsigned int *pending)
{
	return answer(gpu, "retirement_pending", UNSUPPORTED, pending);
}

#define REQUIRE_VERSION_1(record)                                   \
	if ((record)->version != NV_VERSION(sizeof(*(record)), 1U)) \
	return NV_ERROR_ARGUMENT_VERSION_MISMATCH

unsigned int nvmlDeviceGetSramEccErrorStatus(nv_device gpu, nv_sram *sram)
{
	REQUIRE_VERSION_1(sram);
	return answer(gpu, "sram_threshold", 0, &sram->threshold_exceeded);
}

unsigned int nvmlDeviceGetRepairStatus(nv_device gpu, nv_repair *repair)
{
	REQUIRE_VERSION_1(repair);
	return answer(gpu, "repair_pending", 0, &repair->channel_pending);
}

unsigned int nvmlDeviceGetUnrepairableMemoryFlag_v1(nv_device gpu, nv_unrepairable *memory)
{
	return answer(gpu, "unrepairable", 0, &memory->unrepairable);
}

/* The knob "new_calls" makes the driver one that has only the older of two calls. */
static unsigned int is_too_new(nv_device gpu)
{
	return result_of(gpu->address, "new_calls");
}

unsigned int nvmlDeviceGetCurrentClocksThrottleReasons(nv_device gpu, unsigned long long *reasons)
{
	return answer_long(gpu, "clock_reasons", 1, reasons);
}

unsigned int nvmlDeviceGetCurrentClocksEventReasons(nv_device gpu, unsigned long long *reasons)
{
	return is_too_new(gpu) ? is_too_new(gpu)
			       : nvmlDeviceGetCurrentClocksThrottleReasons(gpu, reasons);
}

unsigned int nvmlDeviceGetTemperature(nv_device gpu, unsigned int sensor, unsigned int *degrees)
{
	return sensor == NV_TEMPERATURE_GPU ? answer(gpu, "temperature", 34, degrees)
					    : NV_ERROR_INVALID_ARGUMENT;
}

unsigned int nvmlDeviceGetTemperatureV(nv_device gpu, nv_temperature *temperature)
{
	REQUIRE_VERSION_1(temperature);
	return is_too_new(gpu) ? is_too_new(gpu)
			       : nvmlDeviceGetTemperature(gpu, temperature->sensor,
							  (unsigned int *)&temperature->degrees);
}

unsigned int nvmlDeviceGetTemperatureThreshold(nv_device gpu, unsigned int which,
					       unsigned int *degrees)
{
	if (which == NV_TEMPERATURE_THRESHOLD_SLOWDOWN)
		return answer(gpu, "slowdown_temperature", 89, degrees);
	return answer(gpu, "operating_temperature",
		      which == NV_TEMPERATURE_THRESHOLD_GPU_MAX ? 87 : 95, degrees);
}

unsigned int nvmlDeviceGetMarginTemperature(nv_device gpu, nv_margin *margin)
{
	unsigned int degrees = 0;

	REQUIRE_VERSION_1(margin);

	const unsigned int result = answer(gpu, "temperature", 34, &degrees);

	margin->degrees = 87 - (int)degrees;
	return result;
}

/* These two are asked only of a GPU under load, and answer as for one. */
unsigned int nvmlDeviceGetClockInfo(nv_device gpu, unsigned int clock, unsigned int *mhz)
{
	return clock == NV_CLOCK_SM ? answer(gpu, "sm_clock", 1980, mhz) : NV_ERROR_NOT_SUPPORTED;
}

unsigned int nvmlDeviceGetPowerUsage(nv_device gpu, unsigned int *milliwatts)
{
	return answer(gpu, "power_mw", 650000, milliwatts);
}

unsigned int nvmlDeviceGetEnforcedPowerLimit(nv_device gpu, unsigned int *milliwatts)
{
	return answer(gpu, "power_limit_mw", 700000, milliwatts);
}

unsigned int nvmlDeviceGetUtilizationRates(nv_device gpu, nv_utilization *utilization)
{
	const unsigned int result = answer(gpu, "utilization", 0, &utilization->gpu);

	return result ? result
		      : answer(gpu, "memory_utilization", utilization->gpu / 2,
			       &utilization->memory);
}

unsigned int nvmlDeviceGetPerformanceState(nv_device gpu, unsigned int *state)
{
	return answer(gpu, "performance_state", 0, state);
}

unsigned int nvmlDeviceGetGpuFabricInfo(nv_device gpu, nv_fabric_v1 *fabric)
{
	unsigned int state = 0;
	const unsigned int result = answer(gpu, "fabric_state", 3, &state) |
				    answer(gpu, "fabric_status", 0, &fabric->status);

	fabric->state = device_is_probing_fabric(gpu->address) ? 2 : (unsigned char)state;
	return result;
}

unsigned int nvmlDeviceGetGpuFabricInfoV(nv_device gpu, nv_fabric *fabric)
{
	nv_fabric_v1 basic = { 0 };
	unsigned int summary = 0;
	unsigned int mask = 0;

	if (is_too_new(gpu) || fabric->version != NV_VERSION(sizeof(*fabric), 3U))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;

	/* In the mask 2 means "false", so it is not zero on a healthy GPU. */
	const unsigned int result = nvmlDeviceGetGpuFabricInfo(gpu, &basic) |
				    answer(gpu, "fabric_mask", 0xaa, &mask) |
				    answer(gpu, "fabric_health", mask == 0xaa, &summary);

	*fabric = (nv_fabric){ .version = fabric->version,
			       .status = basic.status,
			       .state = basic.state,
			       .health_mask = mask,
			       .summary = (unsigned char)summary };
	return result;
}

unsigned int nvmlSystemGetCudaDriverVersion(int *version)
{
	*version = 13000;
	return result_of(".", "cuda_version");
}

unsigned int nvmlDeviceGetIndex(nv_device gpu, unsigned int *index)
{
	return answer(gpu, "index", gpu - gpus, index);
}

unsigned int nvmlDeviceGetModuleId(nv_device gpu, unsigned int *module)
{
	return answer(gpu, "module", 8 - (gpu - gpus), module);
}

unsigned int nvmlDeviceGetVbiosVersion(nv_device gpu, char *version, unsigned int size)
{
	return answer_text(gpu, "firmware", "96.00.11.00.01", version, size);
}

unsigned int nvmlDeviceGetCudaComputeCapability(nv_device gpu, int *major, int *minor)
{
	unsigned int tenths = 0;
	const unsigned int result = answer(gpu, "capability", 90, &tenths);

	*major = (int)tenths / 10;
	*minor = (int)tenths % 10;
	return result;
}

unsigned int nvmlDeviceGetPersistenceMode(nv_device gpu, unsigned int *mode)
{
	return answer(gpu, "persistence", 1, mode);
}

unsigned int nvmlDeviceGetComputeMode(nv_device gpu, unsigned int *mode)
{
	return answer(gpu, "compute_mode", 0, mode);
}

static bool has_not_exited(const char *pid)
{
	char path[64];
	char program[8];

	snprintf(path, sizeof(path), "/proc/%s/exe", pid);
	return readlink(path, program, sizeof(program)) >= 0 || errno != ENOENT;
}

/* The knob "process_memory" is in use for as long as the GPU's process lives. */
static unsigned int answer_memory_used(nv_device gpu, unsigned long long *used)
{
	char pid[32] = "";
	long long held = 0;

	knob_number(gpu->address, "process_memory", &held);
	if (held)
		knob_text(gpu->address, "process", pid, sizeof(pid));
	return answer_long(gpu, "memory_used", pid[0] && has_not_exited(pid) ? held : 0, used);
}

unsigned int nvmlDeviceGetMemoryInfo(nv_device gpu, nv_memory_v1 *memory)
{
	memory->total = 81559ULL << 20;
	return answer_memory_used(gpu, &memory->used);
}

unsigned int nvmlDeviceGetMemoryInfo_v2(nv_device gpu, nv_memory *memory)
{
	if (is_too_new(gpu) || memory->version != NV_VERSION(sizeof(*memory), 2U))
		return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
	memory->total = 81559ULL << 20;
	return answer_memory_used(gpu, &memory->used);
}

/* The knob lists pids, each of which holds a GiB. The driver forgets one that has ended, unless the
 * knob "leaks" is set. */
static unsigned int list_processes(nv_device gpu, const char *knob, unsigned int *count,
				   nv_process *processes)
{
	char pids[128] = "";
	unsigned int leaks = 0;
	const unsigned int result =
		knob_text(gpu->address, knob, pids, sizeof(pids)) | answer(gpu, "leaks", 0, &leaks);

	*count = 0;
	for (char *rest = pids, *pid; !result && (pid = strsep(&rest, " ")) && *pid;)
		if (leaks || has_not_exited(pid))
			processes[(*count)++] =
				(nv_process){ (unsigned int)strtoul(pid, NULL, 10), 1ULL << 30 };
	return result;
}

#define PROCESS_CALL(kind, version, knob)                                  \
	unsigned int nvmlDeviceGet##kind##RunningProcesses_##version(      \
		nv_device gpu, unsigned int *count, nv_process *processes) \
	{                                                                  \
		return list_processes(gpu, knob, count, processes);        \
	}

PROCESS_CALL(Compute, v2, "process")
PROCESS_CALL(Compute, v3, "process")
PROCESS_CALL(Graphics, v2, "graphics_process")
PROCESS_CALL(Graphics, v3, "graphics_process")
PROCESS_CALL(MPSCompute, v2, "mps_process")
PROCESS_CALL(MPSCompute, v3, "mps_process")

/* The knob "instances" lists the UUIDs of a GPU's MIG instances. They share its handle here. */
unsigned int nvmlDeviceGetHandleByUUID(const char *uuid, nv_device *gpu)
{
	for (unsigned int index = 0; index < gpu_count; index++) {
		char instances[128] = "";

		knob_text(gpus[index].address, "instances", instances, sizeof(instances));
		*gpu = &gpus[index];
		if (strstr(instances, uuid))
			return NV_SUCCESS;
	}
	return NV_ERROR_NOT_FOUND;
}

unsigned int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nv_device instance, nv_device *gpu)
{
	*gpu = instance;
	return NV_SUCCESS;
}

unsigned int nvmlDeviceGetNvLinkErrorCounter(nv_device gpu, unsigned int link, unsigned int which,
					     unsigned long long *count)
{
	if (which != NV_NVLINK_ERROR_DL_RECOVERY)
		return NV_ERROR_NOT_SUPPORTED;

	const unsigned int result = answer_long(gpu, "older_nvlink_recoveries", UNSUPPORTED, count);

	if (link)
		*count = 0;
	return result;
}
