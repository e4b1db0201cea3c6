/* Compiles only if our NVML declarations agree with the real nvml.h; see nvml_abi.bats. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stddef.h>

#include "accel/nvidia/nvml_abi.h"
#include "model/facts.h"

#define EQUAL(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours);
#define CONSTANT(name) EQUAL(NV_##name, NVML_##name)
#define SIZE(ours, theirs) EQUAL(sizeof(ours), sizeof(theirs))
#define MEMBER(ours, our_member, theirs, their_member)                    \
	EQUAL(offsetof(ours, our_member), offsetof(theirs, their_member)) \
	EQUAL(sizeof(((ours *)0)->our_member), sizeof(((theirs *)0)->their_member))

/* Every NV_ enumerator, listed by the test from the header itself. */
CONSTANTS

EQUAL(RECOVERY_NONE, NVML_GPU_RECOVERY_ACTION_NONE)
EQUAL(RECOVERY_RESET, NVML_GPU_RECOVERY_ACTION_GPU_RESET)
EQUAL(RECOVERY_REBOOT, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT)
EQUAL(RECOVERY_DRAIN_P2P, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P)
EQUAL(RECOVERY_DRAIN_AND_RESET, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET)
EQUAL(SLOWDOWN_HARDWARE, nvmlClocksThrottleReasonHwSlowdown)
EQUAL(SLOWDOWN_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown)
EQUAL(SLOWDOWN_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown)
EQUAL(FABRIC_NOT_STARTED, NVML_GPU_FABRIC_STATE_NOT_STARTED)
EQUAL(FABRIC_IN_PROGRESS, NVML_GPU_FABRIC_STATE_IN_PROGRESS)
EQUAL(FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED)
EQUAL(FABRIC_HEALTHY, NVML_GPU_FABRIC_HEALTH_SUMMARY_HEALTHY)
EQUAL(FABRIC_UNHEALTHY, NVML_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY)
EQUAL(FABRIC_LIMITED, NVML_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY)
EQUAL(FABRIC_BANDWIDTH_DEGRADED, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW)
EQUAL(FABRIC_ROUTE_RECOVERING, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY)
EQUAL(FABRIC_ROUTE_UNHEALTHY, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY)
EQUAL(FABRIC_ACCESS_TIMED_OUT, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY)

EQUAL(NV_VERSION(sizeof(nv_sram), 1U), nvmlEccSramErrorStatus_v1)
EQUAL(NV_VERSION(sizeof(nv_repair), 1U), nvmlRepairStatus_v1)
EQUAL(NV_VERSION(sizeof(nv_temperature), 1U), nvmlTemperature_v1)
EQUAL(NV_VERSION(sizeof(nv_margin), 1U), nvmlMarginTemperature_v1)
EQUAL(NV_VERSION(sizeof(nv_fabric), 3U), nvmlGpuFabricInfo_v3)
EQUAL(NV_VERSION(offsetof(nv_fabric, summary), 2U), nvmlGpuFabricInfo_v2)

EQUAL(NV_VERSION(sizeof(nv_memory), 2U), nvmlMemory_v2)

SIZE(nv_memory_v1, nvmlMemory_t)
SIZE(nv_process, nvmlProcessInfo_t)
SIZE(nv_pci, nvmlPciInfo_t)
SIZE(nv_field, nvmlFieldValue_t)
SIZE(nv_unrepairable, nvmlUnrepairableMemoryStatus_v1_t)
SIZE(nv_utilization, nvmlUtilization_t)
SIZE(nv_fabric_v1, nvmlGpuFabricInfo_t)

MEMBER(nv_pci, domain, nvmlPciInfo_t, domain)
MEMBER(nv_pci, bus, nvmlPciInfo_t, bus)
MEMBER(nv_pci, device, nvmlPciInfo_t, device)
MEMBER(nv_memory, total, nvmlMemory_v2_t, total)
MEMBER(nv_memory, used, nvmlMemory_v2_t, used)
MEMBER(nv_memory_v1, used, nvmlMemory_t, used)
MEMBER(nv_process, pid, nvmlProcessInfo_t, pid)
MEMBER(nv_process, bytes, nvmlProcessInfo_t, usedGpuMemory)
MEMBER(nv_field, id, nvmlFieldValue_t, fieldId)
MEMBER(nv_field, scope, nvmlFieldValue_t, scopeId)
MEMBER(nv_field, type, nvmlFieldValue_t, valueType)
MEMBER(nv_field, result, nvmlFieldValue_t, nvmlReturn)
MEMBER(nv_field, value, nvmlFieldValue_t, value)
MEMBER(nv_sram, threshold_exceeded, nvmlEccSramErrorStatus_v1_t, bThresholdExceeded)
MEMBER(nv_repair, channel_pending, nvmlRepairStatus_v1_t, bChannelRepairPending)
MEMBER(nv_repair, tpc_pending, nvmlRepairStatus_v1_t, bTpcRepairPending)
MEMBER(nv_temperature, sensor, nvmlTemperature_v1_t, sensorType)
MEMBER(nv_temperature, degrees, nvmlTemperature_v1_t, temperature)
MEMBER(nv_margin, degrees, nvmlMarginTemperature_v1_t, marginTemperature)
MEMBER(nv_utilization, gpu, nvmlUtilization_t, gpu)
MEMBER(nv_fabric_v1, status, nvmlGpuFabricInfo_t, status)
MEMBER(nv_fabric_v1, state, nvmlGpuFabricInfo_t, state)
MEMBER(nv_fabric, status, nvmlGpuFabricInfo_v3_t, status)
MEMBER(nv_fabric, state, nvmlGpuFabricInfo_v3_t, state)
MEMBER(nv_fabric, health_mask, nvmlGpuFabricInfo_v2_t, healthMask)
MEMBER(nv_fabric, summary, nvmlGpuFabricInfo_v3_t, healthSummary)

/* With NVIDIA's types in place of ours, each of our prototypes must be NVIDIA's. */
#define nv_device nvmlDevice_t
#define nv_memory nvmlMemory_v2_t
#define nv_memory_v1 nvmlMemory_t
#define nv_process nvmlProcessInfo_t
#define nv_pci nvmlPciInfo_t
#define nv_field nvmlFieldValue_t
#define nv_sram nvmlEccSramErrorStatus_v1_t
#define nv_repair nvmlRepairStatus_v1_t
#define nv_unrepairable nvmlUnrepairableMemoryStatus_v1_t
#define nv_temperature nvmlTemperature_v1_t
#define nv_margin nvmlMarginTemperature_v1_t
#define nv_utilization nvmlUtilization_t
#define nv_fabric_v1 nvmlGpuFabricInfo_t
#define nv_fabric nvmlGpuFabricInfo_v3_t

#define PROTOTYPE(symbol, ...)                                                               \
	_Static_assert(                                                                      \
		__builtin_types_compatible_p(__typeof__(symbol), unsigned int(__VA_ARGS__)), \
		#symbol);
NV_FUNCTIONS(PROTOTYPE)
