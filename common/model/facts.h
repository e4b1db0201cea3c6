/* All that is known of a node at one moment, whether it was read live, from a snapshot or from
 * pasted text. */
#pragma once

#include "base/list.h"
#include "model/fact.h"
#include "model/finding.h"

/* Far above any real node, and low enough that a hostile file cannot make lookups slow. */
#define MOST_DEVICES 512
#define MOST_LOG_EVENTS 1024

#define BOOT_ID_SIZE 40

/* Why the NVIDIA driver cannot be used at all. */
enum driver_fault { DRIVER_NOT_LOADED, DRIVER_MISMATCH, DRIVER_FAILED, DRIVER_FINDS_NO_GPU };

struct host {
	char boot_id[BOOT_ID_SIZE];
	struct fact uptime_s;
	struct fact taint;

	/* Each of these is 1 if its source was listed to the end. */
	struct fact bus_listed;
	struct fact procfs_listed;
	struct fact rdma_listed;
	struct fact other_accelerators; /* 1 if Slurm may count devices that we do not as GPUs */
	bool topology_read;

	struct fact driver_fault; /* enum driver_fault; unreadable if the driver cannot be asked */
	char driver_trouble[MESSAGE_SIZE];
	char driver_version[32];
	struct fact driver_gpus; /* how many GPUs NVML or nvidia-smi counts */
	bool nvml_missing;

	struct fact
		log_next; /* the sequence number after the last kernel record; 0 for a saved log */
	struct fact log_lost; /* records overwritten before we read them */
	char log_trouble[MESSAGE_SIZE];
};

enum gpu_vendor { VENDOR_NVIDIA, VENDOR_AMD };

/* What came of asking the driver for a GPU. */
enum gpu_access {
	ACCESS_OK,
	ACCESS_LOST,
	ACCESS_NO_HANDLE,
	ACCESS_NO_POWER,
	ACCESS_NEEDS_RESET,
	ACCESS_NOT_LISTED,
	ACCESS_STUCK, /* a reader has been inside the driver for a minute */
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

enum slowdown_bit { SLOWDOWN_HARDWARE = 0x8, SLOWDOWN_THERMAL = 0x40, SLOWDOWN_POWER_BRAKE = 0x80 };

enum fabric_state { FABRIC_NOT_STARTED = 1, FABRIC_IN_PROGRESS, FABRIC_COMPLETED };

enum fabric_health { FABRIC_HEALTHY = 1, FABRIC_UNHEALTHY, FABRIC_LIMITED };

/* From nearest to farthest. */
enum affinity { AFFINITY_PIX, AFFINITY_PXB, AFFINITY_PHB, AFFINITY_NODE, AFFINITY_SYS };

extern const char *const affinity_names[];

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
	struct fact utilization;
	struct fact performance_state;
};

struct gpu {
	struct pci_address pci; /* unknown only in an excerpt without a header */
	struct fact vendor;     /* enum gpu_vendor; NVIDIA unless the bus says otherwise */
	char model[96];
	char uuid[PART_ID_SIZE];
	char serial[32];
	char kernel_driver[32];
	struct fact index; /* in PCI order, among present and expected GPUs */
	struct fact minor;
	struct fact on_bus;
	struct fact in_procfs;
	struct fact excluded; /* by the driver's own setting */
	struct fact mig_instances;
	struct fact answers_on_bus; /* 0 when its config space reads as all ones */
	struct gpu_health health;

	struct fact numa;
	struct fact affinity; /* enum affinity, to each of `nics` */
	struct pci_set nics;  /* the nearest */

	bool set_aside; /* by the admin, or given to another driver: counted, and never judged */
	bool out_of_scope;
};

enum port_state { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

/* One port of an InfiniBand or RoCE device. */
struct port {
	char nic[64];
	int64_t number;
	struct pci_address pci; /* unknown for a software device */
	char guid[PART_ID_SIZE];
	bool missing;      /* expected, and not there */
	struct fact state; /* enum port_state */
	char physical_state[32];
	struct fact rate_mbps;

	bool out_of_scope;
};

/* The PCIe link above `pci`, which is an endpoint or a switch's upstream port. */
struct link {
	struct pci_address pci;
	enum device_kind kind;
	bool inside_gpu;       /* a bridge on a GPU's card, which slows down with the GPU */
	struct pci_set serves; /* the GPUs and NICs whose traffic crosses it */
	struct fact width;
	struct fact device_width; /* the most that the lower end can do */
	struct fact port_width;   /* the most that the upper end can do */
	struct fact speed_mts;
	struct fact device_speed_mts;
	struct fact port_speed_mts;
};

/* The kernel records that one rule matched on one device. */
struct log_event {
	struct finding verdict; /* as the rule words it */
	bool needs_confirming;
	int64_t count;
	struct fact sequence; /* of the latest record */
	struct fact time_s;   /* likewise, since boot */
};

struct note {
	char text[MESSAGE_SIZE * 2];
};

struct facts {
	struct host host;
	struct {
		LIST_OF(struct gpu);
	} gpus;
	struct {
		LIST_OF(struct port);
	} ports;
	struct {
		LIST_OF(struct link);
	} links;
	struct {
		LIST_OF(struct log_event);
	} events;
	struct {
		LIST_OF(struct note);
	} notes; /* what was left out, and why */
};

void facts_free(struct facts *facts);

/* Each finder returns NULL if there is no such device. Each adder returns the device, new or
 * not, or NULL past MOST_DEVICES; adding invalidates pointers to others of that kind. */
struct gpu *facts_find_gpu(const struct facts *facts, struct pci_address pci);
struct gpu *facts_add_gpu(struct facts *facts, struct pci_address pci);
struct port *facts_add_port(struct facts *facts, const char *nic, int64_t number);
struct link *facts_add_link(struct facts *facts, struct pci_address pci);

/* The first port of the NIC at `pci`, or NULL. */
const struct port *facts_find_nic(const struct facts *facts, struct pci_address pci);

/* Count `event` in with earlier ones of the same wording. Past MOST_LOG_EVENTS a failure takes
 * the place of a warning, so that noise cannot hide a fault. */
void facts_add_event(struct facts *facts, const struct log_event *event);

void facts_note(struct facts *facts, const char *format, ...) PRINTF_LIKE(2);

/* Sort the GPUs by address and, if the list is `complete`, number them. */
void facts_order_gpus(struct facts *facts, bool complete);

bool gpu_is_present(const struct gpu *gpu);
bool gpu_is_nvidia(const struct gpu *gpu);

/* Whether it is in scope, present, and the NVIDIA driver's to answer for. */
bool gpu_wants_driver(const struct gpu *gpu);

struct device gpu_device(const struct gpu *gpu);
struct device port_device(const struct port *port);

/* The device of that kind at `pci`, under the best name that the facts have for it. */
struct device facts_device(const struct facts *facts, enum device_kind kind,
			   struct pci_address pci);
