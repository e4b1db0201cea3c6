/* The part of NVML's binary interface that we use, declared here so that the build needs no NVIDIA
 * software. tests/cli/nvml_abi.c compares all of it with the real nvml.h. */
#pragma once

#define NVML_SONAME "libnvidia-ml.so.1"

enum nv_result {
	NV_SUCCESS = 0,
	NV_ERROR_INVALID_ARGUMENT = 2,
	NV_ERROR_NOT_SUPPORTED = 3,
	NV_ERROR_NO_PERMISSION = 4,
	NV_ERROR_NOT_FOUND = 6,
	NV_ERROR_INSUFFICIENT_POWER = 8,
	NV_ERROR_DRIVER_NOT_LOADED = 9,
	NV_ERROR_IRQ_ISSUE = 11,
	NV_ERROR_FUNCTION_NOT_FOUND = 13,
	NV_ERROR_GPU_IS_LOST = 15,
	NV_ERROR_RESET_REQUIRED = 16,
	NV_ERROR_OPERATING_SYSTEM = 17,
	NV_ERROR_LIB_RM_VERSION_MISMATCH = 18,
	NV_ERROR_NO_DATA = 21,
	NV_ERROR_ARGUMENT_VERSION_MISMATCH = 25,
	NV_ERROR_DEPRECATED = 26,
	NV_ERROR_GPU_NOT_FOUND = 28,
	NV_ERROR_UNKNOWN = 999,
};

enum nv_constant {
	NV_MEMORY_ERROR_TYPE_CORRECTED = 0,
	NV_MEMORY_ERROR_TYPE_UNCORRECTED = 1,
	NV_VOLATILE_ECC = 0,
	NV_TEMPERATURE_GPU = 0,
	NV_TEMPERATURE_THRESHOLD_SLOWDOWN = 1,
	NV_TEMPERATURE_THRESHOLD_MEM_MAX = 2,
	NV_TEMPERATURE_THRESHOLD_GPU_MAX = 3,
	NV_CLOCK_SM = 1,
	NV_PSTATE_UNKNOWN = 32,
	NV_NVLINK_MAX_LINKS = 18,
	NV_NVLINK_STATE_SLEEP = 2,
	NV_NVLINK_ERROR_DL_REPLAY = 0,
	NV_NVLINK_ERROR_DL_RECOVERY = 1,
	NV_NVLINK_ERROR_DL_CRC_FLIT = 2,

	NV_VALUE_TYPE_UNSIGNED_INT = 1,
	NV_VALUE_TYPE_UNSIGNED_LONG = 2,
	NV_VALUE_TYPE_UNSIGNED_LONG_LONG = 3,
	NV_VALUE_TYPE_SIGNED_LONG_LONG = 4,
	NV_VALUE_TYPE_SIGNED_INT = 5,
	NV_VALUE_TYPE_UNSIGNED_SHORT = 6,

	NV_FI_DEV_RETIRED_SBE = 29,
	NV_FI_DEV_RETIRED_DBE = 30,
	NV_FI_DEV_MEMORY_TEMP = 82,
	NV_FI_DEV_NVLINK_LINK_COUNT = 91,
	NV_FI_DEV_PCIE_REPLAY_COUNTER = 94,
	NV_FI_DEV_NVLINK_ERROR_DL_REPLAY = 161,
	NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY = 162,
	NV_FI_DEV_NVLINK_ERROR_DL_CRC = 163,
	NV_FI_DEV_NVLINK_GET_STATE = 165,
	NV_FI_DEV_C2C_LINK_COUNT = 170,
	NV_FI_DEV_C2C_LINK_GET_STATUS = 171,
	NV_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT = 194,
	NV_FI_DEV_NVLINK_COUNT_RCV_ERRORS = 208,
	NV_FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS = 211,
	NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS = 213,
	NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS = 214,
	NV_FI_DEV_NVLINK_COUNT_EFFECTIVE_ERRORS = 219,
	NV_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS = 221,
	NV_FI_DEV_RESET_STATUS = 226,
	NV_FI_DEV_DRAIN_AND_RESET_STATUS = 227,
	NV_FI_DEV_GET_GPU_RECOVERY_ACTION = 230,
	NV_FI_DEV_C2C_LINK_ERROR_INTR = 231,
	NV_FI_DEV_C2C_LINK_ERROR_REPLAY_B2B = 233,
	NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN = 269,
	NV_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN = 270,
	NV_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN = 271,
};

/* The value of a struct's `version` member. */
#define NV_VERSION(size, number) ((unsigned int)(size) | (number) << 24U)

/* Types are typedefs so that the test can put NVIDIA's in their place. */
typedef struct nv_opaque *nv_device;

typedef struct {
	char legacy_bus_id[16];
	unsigned int domain;
	unsigned int bus;
	unsigned int device;
	unsigned int device_id;
	unsigned int subsystem_id;
	char bus_id[32];
} nv_pci;

typedef struct {
	unsigned int id;
	unsigned int scope;
	long long timestamp;
	long long latency_us;
	unsigned int type;
	unsigned int result;
	union {
		int signed_int;
		unsigned int unsigned_int;
		unsigned short unsigned_short;
		unsigned long unsigned_long;
		long long long_long;
	} value;
} nv_field;

typedef struct {
	unsigned int version;
	unsigned long long counters[11];
	unsigned int threshold_exceeded;
} nv_sram;

typedef struct {
	unsigned int version;
	unsigned int channel_pending;
	unsigned int tpc_pending;
} nv_repair;

typedef struct {
	unsigned int unrepairable;
} nv_unrepairable;

typedef struct {
	unsigned int version;
	unsigned int sensor;
	int degrees;
} nv_temperature;

typedef struct {
	unsigned int version;
	int degrees;
} nv_margin;

typedef struct {
	unsigned int gpu;
	unsigned int memory;
} nv_utilization;

typedef struct {
	unsigned char cluster[16];
	unsigned int status;
	unsigned int clique;
	unsigned char state;
} nv_fabric_v1;

typedef struct {
	unsigned int version;
	unsigned long long total;
	unsigned long long reserved;
	unsigned long long free;
	unsigned long long used;
} nv_memory;

typedef struct {
	unsigned long long total;
	unsigned long long free;
	unsigned long long used;
} nv_memory_v1;

typedef struct {
	unsigned int pid;
	unsigned long long bytes;
	unsigned int gpu_instance;
	unsigned int compute_instance;
} nv_process;

/* Version 3. Version 2 ends before `summary`. */
typedef struct {
	unsigned int version;
	unsigned char cluster[16];
	unsigned int status;
	unsigned int clique;
	unsigned char state;
	unsigned int health_mask;
	unsigned char summary;
} nv_fabric;

/* X(symbol, parameters...) for each function. All return an unsigned result. */
#define NV_FUNCTIONS(X)                                                                         \
	X(nvmlInit_v2, void)                                                                    \
	X(nvmlShutdown, void)                                                                   \
	X(nvmlSystemGetDriverVersion, char *, unsigned int)                                     \
	X(nvmlDeviceGetCount_v2, unsigned int *)                                                \
	X(nvmlDeviceGetHandleByIndex_v2, unsigned int, nv_device *)                             \
	X(nvmlDeviceGetHandleByPciBusId_v2, const char *, nv_device *)                          \
	X(nvmlDeviceGetHandleByUUID, const char *, nv_device *)                                 \
	X(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, nv_device, nv_device *)                 \
	X(nvmlDeviceGetPciInfo_v3, nv_device, nv_pci *)                                         \
	X(nvmlDeviceGetName, nv_device, char *, unsigned int)                                   \
	X(nvmlDeviceGetUUID, nv_device, char *, unsigned int)                                   \
	X(nvmlDeviceGetSerial, nv_device, char *, unsigned int)                                 \
	X(nvmlDeviceGetMinorNumber, nv_device, unsigned int *)                                  \
	X(nvmlSystemGetCudaDriverVersion, int *)                                                \
	X(nvmlDeviceGetIndex, nv_device, unsigned int *)                                        \
	X(nvmlDeviceGetModuleId, nv_device, unsigned int *)                                     \
	X(nvmlDeviceGetVbiosVersion, nv_device, char *, unsigned int)                           \
	X(nvmlDeviceGetCudaComputeCapability, nv_device, int *, int *)                          \
	X(nvmlDeviceGetPersistenceMode, nv_device, unsigned int *)                              \
	X(nvmlDeviceGetComputeMode, nv_device, unsigned int *)                                  \
	X(nvmlDeviceGetMemoryInfo_v2, nv_device, nv_memory *)                                   \
	X(nvmlDeviceGetMemoryInfo, nv_device, nv_memory_v1 *)                                   \
	X(nvmlDeviceGetComputeRunningProcesses_v3, nv_device, unsigned int *, nv_process *)     \
	X(nvmlDeviceGetGraphicsRunningProcesses_v3, nv_device, unsigned int *, nv_process *)    \
	X(nvmlDeviceGetMPSComputeRunningProcesses_v3, nv_device, unsigned int *, nv_process *)  \
	X(nvmlDeviceGetComputeRunningProcesses_v2, nv_device, unsigned int *, nv_process *)     \
	X(nvmlDeviceGetGraphicsRunningProcesses_v2, nv_device, unsigned int *, nv_process *)    \
	X(nvmlDeviceGetMPSComputeRunningProcesses_v2, nv_device, unsigned int *, nv_process *)  \
	X(nvmlDeviceGetNvLinkErrorCounter, nv_device, unsigned int, unsigned int,               \
	  unsigned long long *)                                                                 \
	X(nvmlDeviceGetEccMode, nv_device, unsigned int *, unsigned int *)                      \
	X(nvmlDeviceGetMigMode, nv_device, unsigned int *, unsigned int *)                      \
	X(nvmlDeviceGetFieldValues, nv_device, int, nv_field *)                                 \
	X(nvmlDeviceGetTotalEccErrors, nv_device, unsigned int, unsigned int,                   \
	  unsigned long long *)                                                                 \
	X(nvmlDeviceGetRemappedRows, nv_device, unsigned int *, unsigned int *, unsigned int *, \
	  unsigned int *)                                                                       \
	X(nvmlDeviceGetRetiredPagesPendingStatus, nv_device, unsigned int *)                    \
	X(nvmlDeviceGetSramEccErrorStatus, nv_device, nv_sram *)                                \
	X(nvmlDeviceGetRepairStatus, nv_device, nv_repair *)                                    \
	X(nvmlDeviceGetUnrepairableMemoryFlag_v1, nv_device, nv_unrepairable *)                 \
	X(nvmlDeviceGetCurrentClocksEventReasons, nv_device, unsigned long long *)              \
	X(nvmlDeviceGetCurrentClocksThrottleReasons, nv_device, unsigned long long *)           \
	X(nvmlDeviceGetTemperatureV, nv_device, nv_temperature *)                               \
	X(nvmlDeviceGetTemperature, nv_device, unsigned int, unsigned int *)                    \
	X(nvmlDeviceGetTemperatureThreshold, nv_device, unsigned int, unsigned int *)           \
	X(nvmlDeviceGetMarginTemperature, nv_device, nv_margin *)                               \
	X(nvmlDeviceGetClockInfo, nv_device, unsigned int, unsigned int *)                      \
	X(nvmlDeviceGetPowerUsage, nv_device, unsigned int *)                                   \
	X(nvmlDeviceGetEnforcedPowerLimit, nv_device, unsigned int *)                           \
	X(nvmlDeviceGetUtilizationRates, nv_device, nv_utilization *)                           \
	X(nvmlDeviceGetPerformanceState, nv_device, unsigned int *)                             \
	X(nvmlDeviceGetNvLinkState, nv_device, unsigned int, unsigned int *)                    \
	X(nvmlDeviceGetGpuFabricInfoV, nv_device, nv_fabric *)                                  \
	X(nvmlDeviceGetGpuFabricInfo, nv_device, nv_fabric_v1 *)
