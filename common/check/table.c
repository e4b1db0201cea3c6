#include <string.h>

#include "check/judge.h"

#define BROKEN SEVERITY_BROKEN
#define DEGRADED SEVERITY_DEGRADED
#define RESET ACTION_RESET_GPU
#define REBOOT ACTION_REBOOT
#define REPAIR ACTION_REPAIR
#define CONFIGURE ACTION_CONFIGURE
#define COUNTED (CHECK_EVENT | CHECK_COUNTER_RULES)
#define RAS (LOGGED | CHECK_COUNTER_RULES)
#define NONE ACTION_NONE
#define WARNS CHECK_ONLY_WARNS
#define BUS CHECK_ON_BUS
#define LOGGED (CHECK_EVENT | CHECK_LOG_RULES)
#define CONFIRM CHECK_CONFIRM
#define SOFTWARE (CHECK_CONFIRM | CHECK_NO_OFFENCE)
#define TRAINS (CHECK_CONFIRM | CHECK_TRAINS_AT_BOOT)
#define BOOTS CHECK_TRAINS_AT_BOOT
#define REACH (CHECK_CONFIRM | CHECK_LIKE_RESET)
#define LISTED (CHECK_CONFIRM_SOME | CHECK_LIKE_RESET)
#define SETUP (CHECK_NO_OFFENCE | CHECK_TRAINS_AT_BOOT)
#define MOUNT (SETUP | CHECK_CONFIRM)
#define EXCUSED CHECK_NO_OFFENCE
#define GPU_LINK (TRAINS | CHECK_LIKE_RESET)

// clang-format off
const struct check checks[] = {
	{ "pci.switch",          BROKEN,   REPAIR,    0 },
	{ "gpu.xid",             BROKEN,   RESET,     LOGGED,        .node = check_log_events },
	{ "gpu.sxid",            BROKEN,   REBOOT,    LOGGED,        .node = check_log_events },
	{ "gpu.ras",             BROKEN,   REBOOT,    RAS,           .node = check_log_events },
	{ "gpu.driver",          BROKEN,   REBOOT,    SOFTWARE,      .node = check_gpu_driver },
	{ "gpu.lost",            BROKEN,   REBOOT,    REACH,         .gpu = check_gpu_lost },
	{ "gpu.count",           BROKEN,   REBOOT,    LISTED,        .node = check_gpu_count,
	                                                            .gpu = check_gpu_listed },
	{ "gpu.remap_failed",    BROKEN,   REPAIR,    0,             .gpu = check_gpu_remap_failed },
	{ "gpu.ecc",             BROKEN,   RESET,     COUNTED,       .gpu = check_gpu_ecc },
	{ "gpu.recovery",        BROKEN,   RESET,     CONFIRM,       .gpu = check_gpu_recovery },
	{ "gpu.fabric",          BROKEN,   REPAIR,    GPU_LINK,      .gpu = check_gpu_fabric,
	                                                             .node = check_fabric_manager },
	{ "gpu.cuda",            BROKEN,   RESET,     CHECK_EVENT,   .gpu = check_gpu_cuda },
	{ "pci.aer",             BROKEN,   REBOOT,    RAS | BUS,     .node = check_log_events },
	{ "host.edac",           BROKEN,   REPAIR,    RAS,           .node = check_host_dimms },
	{ "host.mce",            BROKEN,   REBOOT,    RAS,           .node = check_log_events },
	{ "kernel.log",          BROKEN,   REBOOT,    LOGGED,        .node = check_kernel_log },
	{ "kernel.taint",        BROKEN,   REBOOT,    0,             .node = check_kernel_taint },
	{ "gpu.sram",            DEGRADED, REPAIR,    0,             .gpu = check_gpu_sram },
	{ "gpu.retired_pages",   DEGRADED, REPAIR,    0,             .gpu = check_gpu_retired_pages },
	{ "gpu.remap_pending",   DEGRADED, RESET,     0,             .gpu = check_gpu_remap_pending },
	{ "gpu.leftovers",       DEGRADED, RESET,     CONFIRM,       .gpu = check_gpu_leftovers },
	{ "gpu.temperature",     DEGRADED, REPAIR,    CONFIRM,       .gpu = check_gpu_temperature },
	{ "gpu.slowdown",        DEGRADED, REPAIR,    CONFIRM,       .gpu = check_gpu_slowdown },
	{ "gpu.throttling",      DEGRADED, REPAIR,    COUNTED },
	{ "gpu.nvlink",          DEGRADED, RESET,     GPU_LINK,      .gpu = check_gpu_nvlink },
	{ "gpu.nvlink_errors",   DEGRADED, REPAIR,    COUNTED },
	{ "gpu.c2c",             DEGRADED, REBOOT,    GPU_LINK,      .gpu = check_gpu_c2c },
	{ "gpu.imex",            DEGRADED, CONFIGURE, BOOTS,         .node = check_gpu_imex },
	{ "gpu.xe_link",         DEGRADED, REBOOT,    GPU_LINK,      .gpu = check_gpu_xe_link },
	{ "gpu.xgmi",            DEGRADED, REBOOT,    GPU_LINK,      .gpu = check_gpu_xgmi },
	{ "gpu.partition",       DEGRADED, CONFIGURE, 0,             .gpu = check_gpu_partition },
	{ "pci.width",           DEGRADED, REPAIR,    CONFIRM | BUS, .link = check_pci_width },
	{ "pci.speed",           DEGRADED, REPAIR,    CONFIRM | BUS, .link = check_pci_speed },
	{ "pci.replays",         DEGRADED, REPAIR,    COUNTED | BUS },
	{ "ib.state",            DEGRADED, REPAIR,    TRAINS,        .port = check_ib_state,
	                                                             .node = check_ib_ignored },
	{ "ib.ports",            DEGRADED, REPAIR,    TRAINS,        .node = check_ib_ports },
	{ "ib.devices",          DEGRADED, REBOOT,    BOOTS,         .node = check_ib_devices },
	{ "ib.rate",             DEGRADED, REPAIR,    TRAINS,        .port = check_ib_rate,
	                                                             .node = check_ib_ignored },
	{ "ib.errors",           DEGRADED, REPAIR,    COUNTED },
	{ "ib.flaps",            DEGRADED, REPAIR,    COUNTED,       .port = check_ib_restarts },
	{ "eth.carrier",         DEGRADED, REPAIR,    TRAINS,        .node = check_eth_carrier },
	{ "eth.bond",            DEGRADED, REPAIR,    TRAINS,        .node = check_eth_bond },
	{ "eth.speed",           DEGRADED, REPAIR,    TRAINS,        .node = check_eth_speed },
	{ "eth.mtu",             DEGRADED, CONFIGURE, TRAINS,        .node = check_eth_mtu },
	{ "eth.optics",          DEGRADED, REPAIR,    CONFIRM,       .node = check_eth_optics },
	{ "eth.errors",          DEGRADED, REPAIR,    COUNTED },
	{ "eth.flaps",           DEGRADED, REPAIR,    COUNTED },
	{ "host.cpus",           DEGRADED, REPAIR,    0,             .node = check_host_cpus },
	{ "host.memory",         DEGRADED, REPAIR,    TRAINS,        .node = check_host_memory },
	{ "host.mounts",         DEGRADED, CONFIGURE, MOUNT,         .node = check_host_mounts },
	{ "host.filesystem",     DEGRADED, REPAIR,    0,             .node = check_host_filesystems },
	{ "host.nvme",           DEGRADED, REPAIR,    0,             .node = check_host_nvme },
	{ "host.nvme_errors",    DEGRADED, REPAIR,    COUNTED },
	{ "host.ipmi",           DEGRADED, REPAIR,    CHECK_EVENT,   .node = check_host_ipmi },
	{ "host.nvme_count",     DEGRADED, REPAIR,    BOOTS,         .node = check_host_nvme_count },
	{ "host.numa_nodes",     DEGRADED, CONFIGURE, EXCUSED,       .node = check_host_numa_nodes },
	{ "gpu.driver_version",  DEGRADED, CONFIGURE, EXCUSED,       .node = check_gpu_driver_version },
	{ "gpu.firmware_version", DEGRADED, CONFIGURE, EXCUSED,       .gpu = check_gpu_firmware_version },
	{ "gpu.power_limit",     DEGRADED, CONFIGURE, SETUP,         .gpu = check_gpu_power_limit },
	{ "gpu.ecc_mode",        DEGRADED, CONFIGURE, EXCUSED,       .gpu = check_gpu_ecc_mode },
	{ "ib.firmware_version", DEGRADED, CONFIGURE, EXCUSED,       .port = check_ib_firmware_version },
	{ "ib.pkey",             DEGRADED, CONFIGURE, SETUP,         .port = check_ib_pkey },
	{ "host.modules",        DEGRADED, CONFIGURE, SETUP,         .node = check_host_modules },
	{ "host.services",       DEGRADED, CONFIGURE, SETUP,         .node = check_host_services },
	{ "host.processes",      DEGRADED, CONFIGURE, SETUP,         .node = check_host_processes },
	{ "host.files",          DEGRADED, CONFIGURE, SETUP,         .node = check_host_files },
	{ "host.swap",           DEGRADED, CONFIGURE, SETUP,         .node = check_host_swap },
	{ "host.clock_sync",     DEGRADED, CONFIGURE, SETUP,         .node = check_host_clock_sync },
	{ "host.space",          DEGRADED, NONE,      SETUP,         .node = check_host_space },
	{ "host.inodes",         DEGRADED, NONE,      SETUP,         .node = check_host_inodes },
	{ "host.free_memory",    DEGRADED, NONE,      SETUP,         .node = check_host_free_memory },
	{ "host.load",           DEGRADED, NONE,      SETUP,         .node = check_host_load },
	{ "site.script",         DEGRADED, NONE,      0,             .node = check_site_scripts },
	{ "site.probe",          DEGRADED, NONE,      0 },
	{ "probe.cuda",          DEGRADED, REPAIR,    0 },
	{ "probe.train",         DEGRADED, REPAIR,    0 },
	{ "probe.sweep",         DEGRADED, REPAIR,    0,             .node = check_collectives },
	{ "probe.network",       DEGRADED, REPAIR,    0 },
	{ "probe.rdma",          DEGRADED, REPAIR,    0,             .node = check_transfers },
	{ "probe.fleet",         DEGRADED, REPAIR,    0 },

	{ "gpu.processes",       DEGRADED, NONE,      WARNS,         .gpu = check_gpu_processes },
	{ "gpu.persistence",     DEGRADED, NONE,      WARNS,         .node = check_gpu_persistence },
	{ "gpu.firmware",        DEGRADED, NONE,      WARNS,         .gpu = check_gpu_firmware },
	{ "pci.acs",             DEGRADED, NONE,      WARNS,         .gpu = check_pci_acs },
	{ "pci.iommu",           DEGRADED, NONE,      WARNS,         .node = check_pci_iommu },
	{ "ib.firmware",         DEGRADED, NONE,      WARNS,         .port = check_ib_firmware },
	{ "ib.fabric",           DEGRADED, NONE,      WARNS,         .node = check_ib_fabric },
	{ "host.numa_balancing", DEGRADED, NONE,      WARNS,         .node = check_host_numa_balancing },
	{ "host.free_space",     DEGRADED, NONE,      WARNS,         .node = check_host_free_space },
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
