/* What is known of one GPU. */
#pragma once

#include "model/finding.h"
#include "model/load.h"
#include "model/vendor.h"

#define PARTITION_SIZE 16

/* What came of asking the driver for a GPU. */
enum gpu_access {
	ACCESS_OK,
	ACCESS_LOST,
	ACCESS_NO_HANDLE,
	ACCESS_NO_POWER,
	ACCESS_NEEDS_RESET,
	ACCESS_NOT_LISTED,
	ACCESS_STUCK,       /* a reader has been inside the driver for a minute */
	ACCESS_DISABLED,    /* by its driver, for good */
	ACCESS_ONLY_ERRORS, /* listed, but nvidia-smi shows "ERR!" for every reading */
};

/* NVML's numbers. */
enum recovery_action {
	RECOVERY_NONE,
	RECOVERY_RESET,
	RECOVERY_REBOOT,
	RECOVERY_DRAIN_P2P,
	RECOVERY_DRAIN_AND_RESET,
	RECOVERY_OTHER,
	RECOVERY_BUS_RESET,
	RECOVERY_SYSTEM_REBOOT,
};

enum compute_mode { COMPUTE_DEFAULT, COMPUTE_ONE_THREAD, COMPUTE_PROHIBITED, COMPUTE_ONE_PROCESS };

enum slowdown_bit {
	SLOWDOWN_HARDWARE = 0x8,
	SLOWDOWN_THERMAL = 0x40,
	SLOWDOWN_POWER_BRAKE = 0x80,
	SLOWDOWN_WARM = 0x10000, /* ours: the GPU's firmware lowers the clocks for heat */
};

enum fabric_state { FABRIC_NOT_STARTED = 1, FABRIC_IN_PROGRESS, FABRIC_COMPLETED };

enum fabric_health { FABRIC_HEALTHY = 1, FABRIC_UNHEALTHY, FABRIC_LIMITED };

/* The fields of the health mask. Each has two bits, and is 1 if it holds and 2 if it does not. */
enum fabric_condition {
	FABRIC_BANDWIDTH_DEGRADED = 0,
	FABRIC_ROUTE_RECOVERING = 2,
	FABRIC_ROUTE_UNHEALTHY = 4,
	FABRIC_ACCESS_TIMED_OUT = 6,
};

/* From nearest to farthest. */
enum affinity { AFFINITY_PIX, AFFINITY_PXB, AFFINITY_PHB, AFFINITY_NODE, AFFINITY_SYS };

extern const char *const affinity_names[];

/* How the trouble of LOAD_WRONG starts. */
#define CUDA_LOSES_PATTERN "loses a memory pattern"
#define CUDA_MISCALCULATES "computes a wrong answer"

/* What the driver says of one GPU. */
struct gpu_health {
	struct fact access;         /* enum gpu_access */
	char trouble[MESSAGE_SIZE]; /* why access is unreadable */
	struct fact recovery;       /* enum recovery_action */
	struct fact mig;
	struct fact ecc_uncorrected; /* since the driver loaded or the GPU was reset */
	struct fact remap_pending;
	struct fact remap_failed;
	struct fact repair_pending;
	struct fact unrepairable;
	struct fact retired_pages;
	struct fact retirement_pending;
	struct fact sram_threshold;
	struct fact slowdown; /* enum slowdown_bit */
	struct fact temperature;
	struct fact slowdown_temperature;
	struct fact operating_temperature; /* the highest that the GPU is meant to run at */
	struct fact margin; /* degrees left before that; the "T.Limit" of newer GPUs */
	struct fact slowdown_margin;
	struct fact memory_temperature;
	struct fact memory_operating_temperature;
	struct fact nvlinks; /* active or asleep */
	struct fact fabric_state;
	struct fact fabric_error;
	struct fact fabric_health;
	struct fact fabric_mask; /* NVML's; see enum fabric_condition */
	struct fact utilization;
	struct fact
		memory_utilization; /* the percentage of time in which memory was read or written */
	struct fact performance_state;
	struct fact persistence;
	struct fact power_limit_w;
	struct fact ecc_mode;
	struct fact inforom_corrupt;
	struct fact compute_mode; /* enum compute_mode */
	struct fact c2c_links;    /* to a Grace processor, that are active */
	struct fact c2c_down;

	/* Intel's. */
	struct fact resetting;
	char memory_trouble[24];  /* the driver's word for it; see `unrepairable` */
	struct fact bad_xe_links; /* failed or degraded */

	/* AMD's. */
	struct fact pending_pages;
	struct fact page_limit; /* the number of retired pages at which the GPU is worn out */
	struct fact page_limit_passed;
	struct fact xgmi_links; /* that are up */
	struct fact xgmi_down;  /* those that amd-smi calls down, as against disabled */
	struct fact xgmi_peers; /* the GPUs that it is linked to */

	struct fact memory_used_mib;
	struct fact memory_total_mib;
	struct fact processes_listed; /* 1 if `processes` has them all */
	struct tallies processes;     /* MiB, by pid */
	struct fact holders_read;     /* 1 if the facts' holders tell whose they are */
	struct fact unowned_mib;      /* memory in use while no process has the GPU open */
	struct fact ended_processes;  /* those of them that no longer exist */
	struct tallies counters;      /* named as in conf/counters.json */
};

struct gpu {
	struct pci_address pci; /* unknown only in saved text that does not show it */
	struct fact vendor;     /* enum vendor_id */
	char model[MODEL_SIZE];
	char uuid[PART_ID_SIZE];
	char serial[SERIAL_SIZE];
	char slot[SLOT_SIZE];
	struct fact module; /* its place on an SXM or OAM board */
	char firmware[48];
	char compute_capability[16];
	char partition[PARTITION_SIZE]; /* AMD's modes, like "CPX/NPS4" */
	char kernel_driver[32];
	struct fact index;      /* in PCI order, among present and expected GPUs */
	struct fact tool_index; /* as nvidia-smi or AMD's tools number it */
	struct fact gres_index;
	struct fact cuda_ordinal;
	struct fact minor; /* the number in its maker's `device_file` */
	struct fact on_bus;
	struct fact in_procfs;
	struct fact bound;            /* to its driver; of a maker without a library */
	bool driver_loaded;           /* likewise */
	bool narrows_when_idle;       /* its link drops lanes, and not only speed */
	struct tallies kfd_nodes;     /* the gpu_id of each partition, by its KFD node */
	struct tallies render_minors; /* likewise */
	struct fact gfx_target;       /* KFD's, like 90402 for gfx942 */
	struct fact excluded;         /* by the driver's own setting */
	struct fact started;          /* 0 while no process has made the driver start it */
	struct fact mig_instances;
	struct fact answers_on_bus;  /* 0 when its config space reads as all ones */
	struct fact named_instances; /* how many of a job's MIG instances are its own */
	struct gpu_health health;
	struct fact earlier_memory_mib; /* in use at the reading before this one, in this run */
	struct job_run
		tested_after; /* the job that may have wedged it, if that is why CUDA is tested */
	struct fact test_end; /* enum load_end, of the GPU test */
	char test_trouble[MESSAGE_SIZE * 3 / 4];
	char tested_formats[64]; /* like "FP32,FP64" */
	char rate_format[16];
	/* See figure_get. With FIGURE_UPLOAD_RATE, its links were read while that was measured. */
	struct tallies figures;

	struct pci_set route; /* the bridges above it, from the root port down */
	struct fact iommu_translates;
	struct fact numa;
	struct tallies distances; /* enum affinity, by NIC */
	struct fact affinity;     /* enum affinity, to each of `nics` */
	struct pci_set nics;      /* the nearest */

	bool set_aside; /* by the admin, or given to another driver: counted, and never judged */
	bool out_of_scope;
};

bool gpu_is_present(const struct gpu *gpu);
const struct vendor *gpu_vendor(const struct gpu *gpu);

/* Whether it is in scope, present, and its maker's library's to answer for. */
bool gpu_wants_driver(const struct gpu *gpu);

struct device gpu_device(const struct gpu *gpu);

/* Whether the two records can only be of one GPU. Saved text may give just its UUID or its number
 * in some tool, or nothing at all. */
bool gpu_is_like(const struct gpu *a, const struct gpu *b);

/* Whether the driver shows it as several GPUs, or may do. */
bool gpu_may_be_divided(const struct gpu *gpu);

/* Set one half of `partition`: the compute mode, or the memory mode. Other words are ignored. */
void gpu_set_partition(struct gpu *gpu, const char *mode);

/* Record how far a NIC is, and keep `affinity` at the nearest. An absent distance sets nothing. */
void gpu_set_distance(struct gpu *gpu, const char *nic, struct fact distance);

/* Whether it has the form of NVIDIA's, and is not all zeroes or ones. Garbage from a failing driver
 * must not pass for a GPU that has been replaced. */
bool gpu_uuid_is_sound(const char *uuid);

/* Whether no NIC is nearer to it than this one. */
bool gpu_is_nearest_to(const struct gpu *gpu, const char *nic);

/* Whether the driver opens the GPU, and does not fail each of the chief queries. */
bool gpu_answers(const struct gpu *gpu);
