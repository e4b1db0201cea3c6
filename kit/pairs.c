#include "pairs.h"

#include <stddef.h>

#include "base/text.h"

#define FLAG PAIR_CHOICE, "*: Yes=1|*: Enabled=1|*: Active=1|*: No=0|*: Disabled=0|*: Not Active=0"
#define CONDITION PAIR_CHOICE, "*: True=1|*: Degraded=1|*: False=2|*: Full=2"
#define REASONS "Clocks * Reasons/"
#define TIMES "Clocks Event Reasons Counters/"
#define VOLATILE "ECC Errors/Volatile/"
#define US_IN_S 1000000

const struct pair driver_pairs[] = {
	{ "driver_version", "Driver Version|KMD Version" },
	{ "cuda_version", "CUDA Version|CUDA UMD Version" },
	{ "driver_gpus", "Attached GPUs", PAIR_NUMBER },
	{ NULL },
};

const struct pair gpu_pairs[] = {
	{ "access", "Access" },
	{ "model", "Product Name" },
	{ "uuid", "GPU UUID" },
	{ "serial", "Serial Number" },
	{ "firmware", "VBIOS Version" },
	{ "compute_capability", "Query/compute_cap" },
	{ "tool_index", "Query/index", PAIR_NUMBER },
	{ "minor", "Minor Number", PAIR_NUMBER },
	{ "module", "Module ID|Platform Info/Module ID", PAIR_NUMBER },
	{ "persistence", "Persistence Mode", FLAG },
	{ "mig", "MIG Mode/Current", FLAG },
	{ "ecc_mode", "ECC Mode/Current", FLAG },
	{ "power_limit_w",
	  "GPU Power Readings/Current Power Limit|Power Readings/Enforced Power Limit",
	  PAIR_NUMBER },
	{ "recovery", "GPU Recovery Action|GPU Reset Status/*", PAIR_CHOICE,
	  "*: None=0|*: No=0|*/Reset Required: Yes=1|*/Drain and Reset*: Yes=4|*: Drain and "
	  "Reset=4|"
	  "*: Drain P2P=3|*: Recover*=5|*: Bus Reset=6|*: System Reboot=7|*: *Reset=1|*: "
	  "*Reboot=2" },
	{ "ecc_uncorrected", VOLATILE "?RAM Uncorrectable*|" VOLATILE "Double Bit/Total",
	  PAIR_NUMBER },
	{ "ecc_corrected", VOLATILE "?RAM Correctable|" VOLATILE "Single Bit/Total", PAIR_NUMBER },
	{ "sram_threshold", "ECC Errors/*SRAM Threshold Exceeded", FLAG },
	{ "repair_pending", "ECC Errors/* Repair Pending", FLAG },
	{ "unrepairable", "ECC Errors/Unrepairable Memory", FLAG },
	{ "remap_pending", "Remapped Rows/Pending", FLAG },
	{ "remap_failed", "Remapped Rows/Remapping Failure Occurred", FLAG },
	{ "retired_pages", "Retired Pages/* Bit ECC", PAIR_NUMBER },
	{ "retirement_pending", "Retired Pages/Pending*", FLAG },
	{ "slowdown", REASONS "HW Slowdown", FLAG, .bit = 0x8 },
	{ "slowdown", REASONS "*HW Thermal Slowdown", FLAG, .bit = 0x40 },
	{ "slowdown", REASONS "*HW Power Brake Slowdown", FLAG, .bit = 0x80 },
	{ "slowed_by_heat_s", TIMES "SW Thermal Slowdown", PAIR_NUMBER, .divisor = US_IN_S },
	{ "slowed_by_overheating_s", TIMES "HW Thermal Slowdown", PAIR_NUMBER, .divisor = US_IN_S },
	{ "slowed_by_brake_s", TIMES "HW Power Braking", PAIR_NUMBER, .divisor = US_IN_S },
	{ "temperature", "Temperature/GPU Current Temp", PAIR_NUMBER, .slack = 2 },
	{ "memory_temperature", "Temperature/Memory Current Temp", PAIR_NUMBER, .slack = 2 },
	{ "margin", "Temperature/GPU T.Limit Temp|Temperature/GPU Current T.Limit Temp",
	  PAIR_NUMBER, .slack = 2 },
	{ "slowdown_margin", "Temperature/GPU Slowdown T.Limit Temp*", PAIR_NUMBER },
	{ "slowdown_temperature", "Temperature/GPU Slowdown Temp", PAIR_NUMBER },
	{ "operating_temperature", "Temperature/GPU Max Operating Temp", PAIR_NUMBER },
	{ "memory_operating_temperature", "Temperature/Memory Max Operating Temp", PAIR_NUMBER },
	{ "utilization", "Utilization/GPU", PAIR_NUMBER, .slack = 5 },
	{ "memory_utilization", "Utilization/Memory", PAIR_NUMBER, .slack = 5 },
	{ "performance_state", "Performance State", PAIR_NUMBER },
	/* nvidia-smi rounds up, and we round down. */
	{ "memory_total_mib", "FB Memory Usage/Total", PAIR_NUMBER, .slack = 1 },
	{ "memory_used_mib", "FB Memory Usage/Used", PAIR_NUMBER, .slack = 1 },
	{ "process_count", "Processes|Processes/*Process ID", PAIR_COUNT, "*: None=0|*ID: *=1" },
	{ "process_mib", "Processes/*Used GPU Memory", PAIR_NUMBER, .slack = 16 },
	{ "pcie_replays", "PCI/Replays Since Reset", PAIR_NUMBER },
	{ "pcie_width", "PCI/GPU Link Info/Link Width/Current", PAIR_NUMBER },
	{ "pcie_generation", "PCI/GPU Link Info/PCIe Generation/Current", PAIR_NUMBER },
	{ "nvlinks", "NVLink/State", PAIR_COUNT, "*GB/s=1|*sleep*=1|*inactive*=0" },
	{ "nvlink_replays", "NVLink/Replay Errors", PAIR_NUMBER },
	{ "nvlink_recoveries", "NVLink/Recovery Errors|NVLink/Link recovery successful*",
	  PAIR_NUMBER },
	{ "nvlink_failed_recoveries", "NVLink/Link recovery failed*", PAIR_NUMBER },
	{ "nvlink_crc", "NVLink/CRC Errors", PAIR_NUMBER },
	{ "nvlink_symbol_errors", "NVLink/Symbol Errors", PAIR_NUMBER },
	{ "nvlink_rx_errors", "NVLink/Rx Errors", PAIR_NUMBER },
	{ "nvlink_integrity_errors", "NVLink/Local link integrity Errors", PAIR_NUMBER },
	{ "nvlink_effective_errors", "NVLink/Effective Errors", PAIR_NUMBER },
	{ "compute_mode", "Compute Mode", PAIR_CHOICE,
	  "*: Default=0|*: Exclusive_Thread=1|*: Prohibited=2|*: Exclusive_Process=3" },
	{ "fabric_state", "Fabric/State", PAIR_CHOICE,
	  "*: Not Started=1|*: In Progress=2|*: Completed=3" },
	{ "fabric_error", "Fabric/Status", PAIR_CHOICE, "*: Success=0|*=1" },
	{ "fabric_health", "Fabric/Health/Summary", PAIR_CHOICE,
	  "*: Healthy=1|*: Unhealthy=2|*: Limited Capacity=3" },
	{ "fabric_mask", "Fabric/Health/Bandwidth", CONDITION, .bit = 0x3 },
	{ "fabric_mask", "Fabric/Health/Route Recovery in progress", CONDITION, .bit = 0xc },
	{ "fabric_mask", "Fabric/Health/Route Unhealthy", CONDITION, .bit = 0x30 },
	{ "fabric_mask", "Fabric/Health/Access Timeout Recovery", CONDITION, .bit = 0xc0 },
	{ NULL },
};

bool pair_is_not_expected(const char *fact)
{
	return text_has_word(
		"pci slot started vendor kernel_driver on_bus in_procfs excluded mig_instances "
		"answers_on_bus iommu_translates route numa affinity distances nics "
		"c2c_links c2c_down c2c_crc c2c_repeated_replays "
		"trouble ended_processes processes_listed holders_read unowned_mib",
		" ", fact);
}
