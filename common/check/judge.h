/* What a check works with, and the checks themselves. Private to check/. */
#pragma once

#include "check/check.h"

struct judge {
	const struct evidence *evidence;
	const struct check *check;
	struct device device; /* the one that the check was called for */
	struct findings *findings;
};

/* Each adds a finding on judge->device, with the check's defaults. The result may be adjusted
 * until the next one is added. */
void judge_pass(const struct judge *judge);
struct finding *judge_warn(const struct judge *judge, const char *format, ...) PRINTF_LIKE(2);
struct finding *judge_fail(const struct judge *judge, const char *format, ...) PRINTF_LIKE(2);
struct finding *judge_unknown(const struct judge *judge, const char *format, ...) PRINTF_LIKE(2);

/* The same check, on a part of the host that goes by its name. */
struct judge judge_for_part(const struct judge *judge, const char *name);

/* For a check that no longer has anything to judge: pass only to close an open fault. */
void judge_pass_if_open(const struct judge *judge);

/* Pass each open fault of the check that got no verdict, as its subject is judged no more. */
void judge_pass_vanished(const struct judge *judge);

/* Whether `fact` was measured. If it was unreadable, adds "cannot read WHAT" as `unknown`. */
bool judge_has(const struct judge *judge, struct fact fact, const char *what);

/* The same for a check that needs a key of the config, and that a job's hooks leave alone. Without
 * the key, or on a device that no longer has the value, its open fault closes. */
bool judge_has_expected(const struct judge *judge, bool is_set, struct fact fact, const char *what);

/* Whether so many of all like devices are an expectation for the rest: three in four. */
static inline bool is_great_majority(size_t some, size_t all)
{
	return some >= 3 && 4 * some >= 3 * all;
}

/* control.c: turn the verdicts into what the config and any pause allow. */
void checks_apply_controls(const struct evidence *evidence, struct findings *findings);

/* gpu_presence.c */
void check_gpu_driver(const struct judge *judge);
void check_gpu_count(const struct judge *judge);
void check_gpu_listed(const struct judge *judge, const struct gpu *gpu);
void check_gpu_lost(const struct judge *judge, const struct gpu *gpu);
void check_gpu_recovery(const struct judge *judge, const struct gpu *gpu);

/* gpu_memory.c */
void remember_gpu_ecc(const struct facts *facts, struct state *state);
void check_gpu_ecc(const struct judge *judge, const struct gpu *gpu);
void check_gpu_remap_failed(const struct judge *judge, const struct gpu *gpu);
void check_gpu_remap_pending(const struct judge *judge, const struct gpu *gpu);
void check_gpu_retired_pages(const struct judge *judge, const struct gpu *gpu);
void check_gpu_sram(const struct judge *judge, const struct gpu *gpu);

/* gpu_use.c */
void check_gpu_processes(const struct judge *judge, const struct gpu *gpu);
void check_gpu_leftovers(const struct judge *judge, const struct gpu *gpu);

/* load.c */
void check_gpu_cuda(const struct judge *judge, const struct gpu *gpu);
void remember_short_tests(const struct facts *facts, struct state *state);
/* In lanes times MT/s: what the card and the slots above it were built for. */
int64_t load_pcie_capacity(const struct facts *facts, const struct gpu *gpu);

/* gpu_thermal.c */
void check_gpu_slowdown(const struct judge *judge, const struct gpu *gpu);
void check_gpu_temperature(const struct judge *judge, const struct gpu *gpu);

/* nvlink.c */
void check_gpu_nvlink(const struct judge *judge, const struct gpu *gpu);
void check_gpu_c2c(const struct judge *judge, const struct gpu *gpu);
void check_gpu_xe_link(const struct judge *judge, const struct gpu *gpu);

/* gpu_fabric.c */
void check_gpu_fabric(const struct judge *judge, const struct gpu *gpu);
void check_fabric_manager(const struct judge *judge);
void check_gpu_imex(const struct judge *judge);

/* kernel.c */
/* Whether the event has been judged before, or fell in a pause. */
bool checks_pass_over(const struct evidence *evidence, const struct log_event *event);
struct device checks_event_device(const struct facts *facts, const struct log_event *event);
void check_log_events(const struct judge *judge);
void check_kernel_log(const struct judge *judge);
void check_kernel_taint(const struct judge *judge);
void remember_kernel_log(const struct evidence *evidence, struct state *state);

/* user_xids.c */
/* Make `finding`, the rule's verdict on `event`, what the other evidence calls for. */
void judge_user_xid(const struct evidence *evidence, const struct log_event *event,
		    struct finding *finding);
void remember_user_xids(const struct evidence *evidence, struct state *state);

/* pci.c */
void check_pci_width(const struct judge *judge, const struct link *link);
void check_pci_speed(const struct judge *judge, const struct link *link);

/* infiniband.c */
void check_ib_ports(const struct judge *judge);
void check_ib_state(const struct judge *judge, const struct port *port);
void check_ib_rate(const struct judge *judge, const struct port *port);
void check_ib_restarts(const struct judge *judge, const struct port *port);
void check_ib_ignored(const struct judge *judge);
void check_ib_fabric(const struct judge *judge);

/* like_nics.c */
void check_ib_devices(const struct judge *judge);

/* gpu_amd.c */
void check_gpu_xgmi(const struct judge *judge, const struct gpu *gpu);
void check_gpu_partition(const struct judge *judge, const struct gpu *gpu);

/* counters.c, for every check that has counter rules */
void check_counters(const struct evidence *evidence, struct findings *findings);

/* ethernet.c */
bool interface_is_watched(const struct config *config, const struct interface *interface);
void check_eth_carrier(const struct judge *judge);
void check_eth_speed(const struct judge *judge);
void check_eth_mtu(const struct judge *judge);
void check_eth_bond(const struct judge *judge);
void check_eth_optics(const struct judge *judge);

/* host.c */
void check_host_cpus(const struct judge *judge);
void check_host_memory(const struct judge *judge);
void check_host_dimms(const struct judge *judge);

/* host_setup.c */
void check_host_services(const struct judge *judge);
void check_host_processes(const struct judge *judge);
void check_host_modules(const struct judge *judge);
void check_host_nvme_count(const struct judge *judge);
void check_host_numa_nodes(const struct judge *judge);
void check_host_swap(const struct judge *judge);
void check_host_free_memory(const struct judge *judge);
void check_host_load(const struct judge *judge);
void check_host_clock_sync(const struct judge *judge);

/* device_setup.c */
void check_gpu_driver_version(const struct judge *judge);
void check_gpu_firmware_version(const struct judge *judge, const struct gpu *gpu);
void check_gpu_power_limit(const struct judge *judge, const struct gpu *gpu);
void check_gpu_ecc_mode(const struct judge *judge, const struct gpu *gpu);
void check_ib_firmware_version(const struct judge *judge, const struct port *port);
void check_ib_pkey(const struct judge *judge, const struct port *port);

/* mounts.c */
void check_host_mounts(const struct judge *judge);
void check_host_files(const struct judge *judge);
void check_host_space(const struct judge *judge);
void check_host_inodes(const struct judge *judge);
void check_host_free_space(const struct judge *judge);

/* scripts.c */
void check_site_scripts(const struct judge *judge);

/* disks.c */
void check_host_filesystems(const struct judge *judge);
void check_host_nvme(const struct judge *judge);

/* ipmi.c */
void check_host_ipmi(const struct judge *judge);
void remember_sel(const struct evidence *evidence, struct state *state);

/* benchmarks.c */
void check_collectives(const struct judge *judge);
void check_transfers(const struct judge *judge);

/* tuning.c */
void check_pci_acs(const struct judge *judge, const struct gpu *gpu);
void check_pci_iommu(const struct judge *judge);
void check_gpu_persistence(const struct judge *judge);
void check_host_numa_balancing(const struct judge *judge);

/* firmware.c */
void check_gpu_firmware(const struct judge *judge, const struct gpu *gpu);
void check_ib_firmware(const struct judge *judge, const struct port *port);
