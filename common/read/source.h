/* What is being read: a machine, a snapshot or a recording, and how deeply. */
#pragma once

#include "base/sysroot.h"
#include "catalog/catalog.h"
#include "config/config.h"
#include "config/counter_rules.h"
#include "config/platforms.h"
#include "model/job.h"
#include "parse/kernel_rules.h"
#include "read/recording.h"
#include "state/state.h"

enum depth {
	DEPTH_NODE,    /* everything */
	DEPTH_DEVICES, /* the GPUs and NICs, and no tool that can be done without */
	DEPTH_JOB,     /* of those, only what is quick to read */
};

/* What no check would judge, and so is left untouched. */
struct idle {
	bool gpus;
	bool ports;
	bool interfaces;
	bool link_losses;
	bool required[REQUIREMENT_KINDS];
	bool filesystems;
	bool nvme;
	bool ipmi;
	bool scripts;
};

struct nvml_sessions;

/* What every reader of one survey shares. */
struct source {
	const struct sysroot *root;
	const struct config *config;
	const struct catalog *catalog;
	const char *probe_path; /* probe.path, and then catalog.path */
	const struct kernel_rules *rules;
	const struct platforms *platforms;
	const struct counter_rules *counter_rules;
	const struct recording *recording;
	const struct job *job; /* NULL for the whole node */
	enum depth depth;
	struct idle idle;
	bool for_baseline; /* read what a baseline proposes, even if no key asks for it */
	bool has_slurm;
	const char *tool_variables[2]; /* for the environment of tools; NULL-terminated */
	struct nvml_sessions *sessions;
	struct state *earlier; /* a reader that gets stuck is added to it */
	struct facts *facts;   /* a reader sees them as they were when it started */
};

/* Whether GPU facts come from a driver, as against a snapshot's recording. */
bool source_asks_driver(const struct source *source);

/* Whether NVML's answers can be had: from a driver, or from a snapshot's recording of one. */
bool source_has_driver_facts(const struct source *source);

/* Whether the root shows a machine, or all that was read of one, so that no file is merely left
 * out. */
bool source_is_machine(const struct source *source);

/* A run that records or replays must read everything itself. */
bool source_may_cache(const struct source *source);

/* Whether to spend a call to the driver or the firmware on a value that only a key of the config
 * judges. */
bool source_wants_setting(const struct source *source, bool key_is_set);

/* Whether it matters whose processes are on this GPU. */
bool source_wants_holders(const struct source *source, struct pci_address gpu);
