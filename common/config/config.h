/* The settings that apply to one node. docs/config.md describes each key. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/list.h"
#include "base/pci_address.h"
#include "model/fact.h"

enum mode { MODE_ENFORCE, MODE_OBSERVE };

struct drain_limit {
	int64_t amount;
	bool percent;
};

struct port_rate {
	char port[72];
	struct fact mbps;
};

struct config {
	char node[HOST_NAME_MAX + 1];
	enum mode mode;

	/* An empty path is not set. */
	char slurm_conf[PATH_MAX];
	char sysroot[PATH_MAX];
	char state_dir[PATH_MAX];
	char nvml_library[PATH_MAX];
	char catalog_file[PATH_MAX];
	char catalog_path[PATH_MAX];
	char kernel_rules[PATH_MAX];
	char gpu_platforms[PATH_MAX];

	/* An absent expectation is taken from the node's inventory. */
	struct fact gpu_count;
	struct fact gpu_nvlinks;
	struct fact gpu_width;
	struct fact gpu_speed_mts;
	struct fact nic_width;
	struct fact nic_speed_mts;
	struct fact ib_rate_mbps;
	struct {
		LIST_OF(struct port_rate);
	} ib_port_rates;
	char ib_ports[PATH_MAX]; /* names, separated by one space */
	struct pci_set gpu_ignore;

	int64_t retired_pages_limit;
	int64_t taint_fail;
	int64_t taint_warn;
	int64_t hook_deadline_s;
	int64_t health_deadline_s;
	int64_t boot_grace_s;
	int64_t clean_runs;
	struct drain_limit drain_limit;
};

/* What the command line says; each may be NULL. */
struct config_overrides {
	const char *file;
	const char *node;
	const char *sysroot;
	const char *state_dir;
};

/* Read the config for this node. Only the default file may be missing. An error anywhere, even in
 * another node's section, is an error: it gives the file, the line and the cause.
 * With a sysroot, state_dir stays empty unless it is set: a snapshot must not meet the live state.
 * Call config_free whatever the result. */
int config_load(struct config *config, const struct config_overrides *overrides, struct error *err);

void config_free(struct config *config);

/* For a run that writes the state. */
int config_require_state_dir(const struct config *config, struct error *err);

/* The configured rate of the port with this device name, if any. */
struct fact config_port_rate(const struct config *config, const char *port);
