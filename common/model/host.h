/* What is known of the host itself. */
#pragma once

#include "model/finding.h"
#include "model/load.h"
#include "model/tallies.h"

#define BOOT_ID_SIZE 40
#define LOAD_AVERAGES 3

/* Why the NVIDIA driver cannot be used at all. */
enum driver_fault { DRIVER_NOT_LOADED, DRIVER_MISMATCH, DRIVER_FAILED, DRIVER_FINDS_NO_GPU };

struct host {
	char boot_id[BOOT_ID_SIZE];
	struct fact machine; /* a hash of the firmware's id for it, which only root may read */
	struct fact uptime_s;
	struct fact taint;
	struct fact cpus; /* online */
	struct fact smt;
	struct fact sockets;
	struct fact numa_nodes;
	struct fact cpu_numa_nodes; /* those that have CPUs */
	struct fact numa_balancing;
	struct fact memory_kib;
	struct fact cpuless_memory_kib; /* of that, in NUMA nodes without CPUs, such as a GPU's */
	struct fact free_memory_kib;    /* available, and free swap */
	struct fact swap_kib;
	struct fact load[LOAD_AVERAGES]; /* in thousandths */
	struct fact clock_synchronised;

	/* Each of these is 1 if its source was listed to the end. */
	struct fact bus_listed;
	struct fact procfs_listed;
	struct fact rdma_listed;
	struct fact interfaces_listed;
	struct fact dimms_listed;
	struct fact other_accelerators; /* 1 if Slurm may count devices that we do not as GPUs */
	bool topology_read;
	bool labels_read;
	bool gpus_enumerated;  /* saved text lists them all, so they can be numbered */
	bool memory_encrypted; /* it is a confidential virtual machine, says the kernel's log */

	struct fact driver_fault; /* enum driver_fault; unreadable if the driver cannot be asked */
	char driver_trouble[MESSAGE_SIZE];
	char driver_version[32];
	char load_software[SOFTWARE_SIZE]; /* see driver_name_software */
	struct fact driver_gpus;           /* how many GPUs NVML or nvidia-smi counts */
	bool nvml_missing;
	struct fact nvswitches;     /* on the bus, and not given to a virtual machine */
	struct fact fabric_manager; /* 1 if it runs; read only on a node that needs it */
	struct fact imex;           /* likewise, where its service is enabled and configured */

	/* The sequence number after the last kernel record; 0 for a saved log. */
	struct fact log_next;
	struct fact log_first; /* the oldest record that the kernel still has */
	struct fact log_lost;  /* records overwritten before we read them */
	int64_t log_reboots;   /* that a saved log shows */
	char log_trouble[MESSAGE_SIZE];
};

/* The memory beside the CPUs. What other NUMA nodes hold comes and goes with a driver. */
static inline struct fact host_own_memory(const struct host *host)
{
	if (!fact_measured(host->memory_kib))
		return host->memory_kib;
	if (host->cpuless_memory_kib.state == FACT_UNREADABLE)
		return fact_unreadable();
	return fact_of(host->memory_kib.value - host->cpuless_memory_kib.value);
}

/* Of the last boot that a saved log shows, or of the present one. */
static inline uint64_t host_boot_bit(const struct host *host)
{
	return (uint64_t)1 << host->log_reboots % 64;
}

/* A memory module, or the errors of a controller that name none. */
struct dimm {
	char name[DEVICE_NAME_SIZE];
	char label[SLOT_SIZE];
	struct tallies counters;
};

/* A path, which may be a mount point. */
struct mount {
	char name[DEVICE_NAME_SIZE];
	bool required;        /* to be one */
	bool meant_read_only; /* by the config */
	struct fact mounted;
	struct fact answers;
	char trouble[MESSAGE_SIZE / 2];
	struct fact size_kib; /* absent if it is read-only */
	struct fact free_kib; /* to users */
	int64_t reserved_kib; /* free to root alone */
	struct fact inodes;
	struct fact free_inodes;

	/* Its entry in the list of mounts. */
	char type[32];
	char source[512];
	char options[1024];
	bool entry_cut;

	struct fact exists;
	int64_t traits; /* enum file_trait */
};

bool mount_has_option(const struct mount *mount, const char *option);

enum requirement_kind {
	REQUIRE_SERVICE,
	REQUIRE_PROCESS,
	REQUIRE_MODULE,
	REQUIRE_MOUNT,
	REQUIRE_FILE,
	REQUIRE_SPACE,
	REQUIRE_INODES,
	REQUIREMENT_KINDS
};

/* What came of looking for a service, a process or a module that the config requires. */
struct lookup {
	enum requirement_kind kind;
	char name[DEVICE_NAME_SIZE];
	struct fact found;
	char trouble[MESSAGE_SIZE / 2]; /* a service's state, or why `found` is unreadable */
};

/* The bits are in the order of file_trait_words. */
enum file_trait {
	FILE_REGULAR = 1,
	FILE_DIRECTORY = 2,
	FILE_CHARACTER_DEVICE = 4,
	FILE_BLOCK_DEVICE = 8,
	FILE_SOCKET = 16,
	FILE_PIPE = 32,
	FILE_TYPES = 63,
	FILE_EXECUTABLE = 64,
	FILE_WRITABLE = 128,
	FILE_STICKY = 256,
	FILE_NONEMPTY = 512,
};

struct file_trait_word {
	const char *word;    /* in the config */
	const char *lacking; /* in a finding */
};

/* It ends with a zeroed row. */
extern const struct file_trait_word file_trait_words[];

/* The result of a site's own check. */
struct script {
	char name[DEVICE_NAME_SIZE];
	struct fact exit_status;
	char first_line[MESSAGE_SIZE]; /* or why it gave no status */
	bool timed_out;                /* after its whole deadline */
};

/* Something for the report's inventory, such as a tool's one-line answer. */
struct detail {
	char name[DEVICE_NAME_SIZE * 2]; /* "GROUP.KEY" */
	char value[MESSAGE_SIZE * 2];
};
