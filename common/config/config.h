/* The settings that apply to one node. docs/config.md describes each key. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/list.h"
#include "base/pci_address.h"
#include "base/text_buffer.h"
#include "config/requirements.h"
#include "model/fact.h"
#include "model/gpu.h"

#define SCRIPT_PREFIX "site.script."
#define SCRIPT_PROBE_PREFIX "site.probe."
#define CHECK_PREFIX "check."
#define COUNTER_PREFIX "counter."
#define NOTIFY_KEY "notify.command"
#define MOST_OFFENCES 100
#define MOST_PROBE_VARIABLES 32

enum mode { MODE_ENFORCE, MODE_OBSERVE };
enum check_mode { CHECK_ON, CHECK_WARN, CHECK_OFF, CHECK_FAIL, CHECK_BROKEN };

/* A setting whose key ends in a name, like ib.rate.mlx5_0. */
struct named_setting {
	char name[72];
	struct fact number;
	char text[PATH_MAX];
};

struct named_settings {
	LIST_OF(struct named_setting);
};

struct size_range {
	struct fact least_kib;
	struct fact most_kib;
};

/* The lines below a heading, or at the top of a file. */
struct config_section {
	char *hosts; /* NULL for all nodes; empty if the heading is invalid */
	size_t file; /* in config->files */
	bool applies;
};

/* A line that sets a key. */
struct config_entry {
	char *key;
	char *value;
	size_t section; /* in config->sections */
	size_t line;
};

struct config_file {
	char path[PATH_MAX];
	bool blank;
};

/* The keys that start with "probe.". */
struct probe_settings {
	char path[PATH_MAX];
	char environment[PATH_MAX]; /* NAME=value, separated by one space */
	int64_t deadline_s;
	int64_t sweep_bytes;
	struct fact sweep_floor_mb_s;
	struct fact nccl_floor_mb_s;
	struct fact builtin_floor_mb_s;
	struct fact fleet_floor_mb_s;
	int64_t rdma_floor_percent;
	int64_t train_tokens;
	struct fact interval_s; /* 0 for never; absent unless it is set */
	struct portion at_once;
	struct fact before_resume; /* absent unless it is set */
};

struct config {
	char file[PATH_MAX]; /* the main one, which need not exist if it is the default */
	struct {
		LIST_OF(struct config_file);
	} files;                    /* that were read */
	struct text_buffer applied; /* this node's settings, as the text of a config */
	struct {
		LIST_OF(struct config_section);
	} sections;
	struct {
		LIST_OF(struct config_entry);
	} entries; /* of every section, in the order read */

	char node[HOST_NAME_MAX + 1];
	enum mode mode;

	/* An empty path is not set. */
	char slurm_conf[PATH_MAX];
	char sysroot[PATH_MAX];
	char state_dir[PATH_MAX];
	char state_dir_value[PATH_MAX]; /* as the config has it, with any %n */
	bool state_dir_overridden;
	bool varies_by_node; /* the file has a section for some nodes, or a %n */
	char nvml_library[PATH_MAX];
	char cuda_library[PATH_MAX];
	char hip_library[PATH_MAX];
	char nccl_library[PATH_MAX];
	char counter_rules[PATH_MAX];
	char catalog_file[PATH_MAX];
	char catalog_path[PATH_MAX];
	char kernel_rules[PATH_MAX];
	char gpu_platforms[PATH_MAX];

	/* An absent expectation is taken from the node's inventory. */
	struct fact gpu_count;
	struct fact gpu_nvlinks;
	struct fact gpu_temperature;
	struct fact gpu_width;
	struct fact gpu_speed_mts;
	struct fact nic_width;
	struct fact nic_speed_mts;
	struct fact ib_rate_mbps;
	struct named_settings ib_port_rates;
	struct fact eth_speed_mbps;
	struct named_settings eth_port_speeds;
	struct fact eth_mtu;
	struct named_settings eth_port_mtus;
	struct fact cpus;
	struct fact memory_kib;
	char gpu_partition[PARTITION_SIZE];

	/* Names, separated by one space. */
	char ib_ports[PATH_MAX];
	char eth_ports[PATH_MAX];

	/* None of these is checked unless it is set. */
	struct requirements required[REQUIREMENT_KINDS];
	struct fact nvme_count;
	struct fact numa_nodes;
	struct size_range swap;
	struct fact free_memory_kib;
	struct portion load[LOAD_AVERAGES]; /* in thousandths; 0 for no limit */
	struct fact gpu_power_limit_w;
	struct fact gpu_ecc_mode;
	/* Patterns or keys, separated by one space. The name is a NIC's or a port's, or empty. */
	struct named_settings driver_versions;
	struct named_settings gpu_firmware_versions;
	struct named_settings nic_firmware_versions;
	struct named_settings ib_pkeys;

	struct named_settings scripts;
	struct named_settings script_probes;
	struct named_settings script_deadlines; /* seconds */
	struct named_settings script_timeouts;  /* 1 if a timeout is a failure */
	struct named_settings check_modes;      /* by pattern, in the file's order */
	struct named_settings counter_limits;   /* by "COUNTER.warn", ".fail" or ".window" */
	struct portion free_space;              /* KiB */
	struct pci_set gpu_ignore;

	int64_t retired_pages_limit;
	int64_t xid_users; /* 0 for never */
	int64_t taint_fail;
	int64_t taint_warn;
	int64_t hook_deadline_s;
	int64_t health_deadline_s;
	int64_t mount_deadline_s;
	int64_t boot_grace_s;
	int64_t boot_wait_s;
	int64_t degraded_runs;
	struct portion drain_limit;
	bool reboot;
	struct portion reboot_limit;
	bool adopt_nhc;
	bool keeps_record; /* in the node's Extra */
	int64_t clean_runs;
	int64_t offence_limit; /* 0 for none */
	int64_t offence_window_s;
	char notify_command[PATH_MAX];
	int64_t unknown_runs;
	int64_t cuda_deadline_s;
	int64_t job_keep_s;
	bool job_comment;
	bool kill_leftovers;
	bool clock_sync;     /* must be synchronised */
	int64_t wedge_limit; /* 0 for none */
	int64_t wedge_window_s;
	struct probe_settings probe;
};

/* What the command line says; each may be NULL. */
struct config_overrides {
	const char *file;
	const char *node;
	const char *sysroot;
	const char *state_dir;
	bool skip_other_nodes; /* their sections are not even checked */
};

/* Read the config for this node. Only the default file may be missing. An error anywhere, even in
 * another node's section, is an error: it gives the file, the line and the cause. The node's name
 * and the main file's path are set even then, if they are valid.
 * With a sysroot, state_dir stays empty unless it is set: a snapshot must not meet the live state.
 * Call config_free whatever the result. */
int config_load(struct config *config, const struct config_overrides *overrides, struct error *err);

/* Told of a line that is invalid, and why. */
typedef void config_mistake_handler(void *context, size_t line, const struct error *mistake);

/* Only to validate a file: add it, its sections and its valid entries to `config`, which starts
 * zeroed and is not to be acted on. It reads on after an invalid line, and fails only if the
 * text cannot be read. */
int config_scan(struct config *config, int fd, const char *path, config_mistake_handler *handle,
		void *context, struct error *err);

/* `index` is in config->files. */
const char *config_file_path(const struct config *config, size_t index);

/* Whether both keys set the same thing, as ib.rate.mlx5_0 and ib.rate.mlx5_0:1 do. */
bool config_same_key(const char *a, const char *b);

void config_free(struct config *config);

/* For a run that writes the state. */
int config_require_state_dir(const struct config *config, struct error *err);

/* The number that is set for this name, or else `general`. */
struct fact config_for_name(const struct named_settings *settings, const char *name,
			    struct fact general);

/* The text that is set for this name, or else for no name, or else "". */
const char *config_text_for_name(const struct named_settings *settings, const char *name);

/* How the config wants a check run: as the last line that matches its name says. */
enum check_mode config_check_mode(const struct config *config, const char *check);

/* probe.interval and probe.before_resume, or their defaults. The interval is 0 for never. */
int64_t config_test_interval_s(const struct config *config);
bool config_tests_before_resume(const struct config *config);

/* The file that is read when no other is named. */
const char *config_default_file(void);
