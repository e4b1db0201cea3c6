/* One run of a probe, and what each probe provides. */
#pragma once

#include <stdio.h>

#include "base/words.h"
#include "enforce/enforce.h"
#include "load/engine.h"
#include "model/sweep_matrix.h"
#include "probe/reservation.h"

struct probe_options {
	int64_t bytes; /* 0 for the probe's own */
	bool full;
	struct numbers world_sizes;
	struct numbers sizes;
	int64_t cycles;
	FILE *manifest; /* or NULL */
	const char *peer;
	bool serve;
	bool over_network;
	int64_t burn_s;
};

struct gpu_list {
	LIST_OF(struct gpu *);
};

struct probe_run {
	struct setup *setup;
	const struct probe *probe;
	/* Tells of the run when it is over. */
	void (*report)(const struct probe_run *run, const struct outcome *after, const char *text);
	const void *caller; /* for `report` */
	struct probe_options options;
	struct reservation reservation;

	struct outcome look;  /* the node as it was before any load */
	struct gpu_list gpus; /* those of `look` that can be loaded, in PCI order */

	struct findings findings;
	struct probe_result result;
	struct error stop; /* why it was ended early; its findings are then void */
	json_t *figures;   /* the JSON's "probe" */
	char *printed;     /* what `text` has been given */
	size_t printed_size;
	FILE *text; /* the same for people */
};

struct probe {
	const char *name;
	const char *check;
	const char *options; /* the letters of those that it takes */
	/* Fails if it cannot run here, before the node is held. */
	int (*prepare)(const struct probe_run *run, struct error *err);
	void (*load_node)(struct probe_run *run);
	/* It loads no GPU, or each by itself, and so goes on when one load is stuck. */
	bool outlasts_stuck_load;
};

extern const struct probe sweep_probe, network_sweep_probe, rdma_probe, train_probe, cuda_probe;

/* Hold the node, run the probe, act on its result and report it. Returns the exit status. */
int probe_execute(struct probe_run *run);

/* To be asked before each load. False if the probe must end. */
bool probe_may_go_on(struct probe_run *run);

/* `device` is NULL for the node. The result may be adjusted until the next one is added. */
struct finding *probe_find(struct probe_run *run, enum status status, const struct device *device,
			   const char *format, ...) PRINTF_LIKE(4);

/* The second half of `probe sweep --full`. */
void matrix_run(struct probe_run *run);
