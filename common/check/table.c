#include <string.h>

#include "check/judge.h"

#define BROKEN SEVERITY_BROKEN
#define DEGRADED SEVERITY_DEGRADED
#define RESET ACTION_RESET_GPU
#define REBOOT ACTION_REBOOT
#define REPAIR ACTION_REPAIR
#define EVENT CHECK_EVENT
#define LOGGED (CHECK_EVENT | CHECK_LOG_RULES)
#define CONFIRM CHECK_CONFIRM
#define TRAINS (CHECK_CONFIRM | CHECK_TRAINS_AT_BOOT)

// clang-format off
const struct check checks[] = {
	{ "gpu.xid",           BROKEN,   RESET,  LOGGED,  .node = check_log_events },
	{ "gpu.sxid",          BROKEN,   REBOOT, LOGGED,  .node = check_log_events },
	{ "gpu.driver",        BROKEN,   REBOOT, CONFIRM, .node = check_gpu_driver },
	{ "gpu.lost",          BROKEN,   REBOOT, CONFIRM, .gpu = check_gpu_lost },
	{ "gpu.count",         BROKEN,   REBOOT, 0,       .node = check_gpu_count,
	                                                  .gpu = check_gpu_listed },
	{ "gpu.remap_failed",  BROKEN,   REPAIR, 0,       .gpu = check_gpu_remap_failed },
	{ "gpu.ecc",           BROKEN,   RESET,  EVENT,   .gpu = check_gpu_ecc },
	{ "gpu.recovery",      BROKEN,   RESET,  CONFIRM, .gpu = check_gpu_recovery },
	{ "gpu.fabric",        BROKEN,   REPAIR, TRAINS,  .gpu = check_gpu_fabric },
	{ "kernel.log",        BROKEN,   REBOOT, LOGGED,  .node = check_kernel_log },
	{ "kernel.taint",      BROKEN,   REBOOT, 0,       .node = check_kernel_taint },
	{ "gpu.sram",          DEGRADED, REPAIR, 0,       .gpu = check_gpu_sram },
	{ "gpu.retired_pages", DEGRADED, REPAIR, 0,       .gpu = check_gpu_retired_pages },
	{ "gpu.remap_pending", DEGRADED, RESET,  0,       .gpu = check_gpu_remap_pending },
	{ "gpu.temperature",   DEGRADED, REPAIR, CONFIRM, .gpu = check_gpu_temperature },
	{ "gpu.slowdown",      DEGRADED, REPAIR, CONFIRM, .gpu = check_gpu_slowdown },
	{ "gpu.nvlink",        DEGRADED, RESET,  TRAINS,  .gpu = check_gpu_nvlink },
	{ "pci.width",         DEGRADED, REPAIR, CONFIRM, .link = check_pci_width },
	{ "pci.speed",         DEGRADED, REPAIR, CONFIRM, .link = check_pci_speed },
	{ "ib.state",          DEGRADED, REPAIR, TRAINS,  .port = check_ib_state },
	{ "ib.ports",          DEGRADED, REPAIR, TRAINS,  .node = check_ib_ports },
	{ "ib.rate",           DEGRADED, REPAIR, TRAINS,  .port = check_ib_rate },
};
// clang-format on

const size_t check_count = ARRAY_SIZE(checks);

const char *const *check_names(void)
{
	static const char *names[ARRAY_SIZE(checks) + 1];

	for (size_t i = 0; i < check_count; i++)
		names[i] = checks[i].name;
	return names;
}

const struct check *check_find(const char *name)
{
	for (size_t i = 0; i < check_count; i++)
		if (strcmp(checks[i].name, name) == 0)
			return &checks[i];
	return NULL;
}
