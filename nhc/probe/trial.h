/* One run of a probe, and what each probe provides. */
#pragma once

#include <stdio.h>

#include "../command.h"
#include "base/words.h"
#include "enforce/enforce.h"
#include "guard.h"

#define MOST_MATRIX_ITEMS 16

struct numbers {
	int64_t items[MOST_MATRIX_ITEMS]; /* ascending */
	size_t count;
};

struct probe_options {
	int64_t bytes; /* 0 for the probe's own */
	bool full;
	struct numbers world_sizes;
	struct numbers sizes;
	int64_t cycles;
	FILE *manifest; /* or NULL */
	const char *peer;
	bool serve;
};

struct gpu_list {
	LIST_OF(struct gpu *);
};

struct trial {
	struct setup *setup;
	const struct probe *probe;
	const struct invocation *invocation; /* NULL if the health program has started it */
	struct probe_options options;
	struct guard guard;

	struct outcome look;  /* the node as it was before any load */
	struct gpu_list gpus; /* those of `look` that can be loaded, in PCI order */

	struct findings findings;
	struct probe_result result;
	struct error stop; /* why it was ended early; its findings are then void */
	bool stuck;        /* a load has survived SIGKILL, so no other may start */
	json_t *figures;   /* the JSON's "probe" */
	FILE *text;        /* the same for people */
};

struct probe {
	const char *name;
	const char *check;
	const char *options; /* the letters of those that it takes */
	/* Fails if it cannot run here, before the node is held. */
	int (*prepare)(const struct trial *trial, struct error *err);
	void (*run)(struct trial *trial);
};

extern const struct probe sweep_probe, rdma_probe, train_probe, cuda_probe;

/* Hold the node, run the probe, act on its result and report it. Returns the exit status. */
int trial_run(struct trial *trial);

/* To be asked before each load. False if the probe must end. */
bool trial_may_go_on(struct trial *trial);

/* `device` is NULL for the node. The result may be adjusted until the next one is added. */
struct finding *trial_find(struct trial *trial, enum status status, const struct device *device,
			   const char *format, ...) PRINTF_LIKE(4);

/* Add the variables that show a program these GPUs alone, in this order. */
void trial_show_gpus(const struct trial *trial, struct gpu *const *gpus, size_t count,
		     struct words *variables);

/* The median of the figures that are above 0 and of GPUs of this one's model; 0 if it has no peer.
 */
double trial_peer_median(const struct trial *trial, const double *figures, size_t gpu);

/* A new row in the figures' "gpus", which names the GPU. */
json_t *trial_add_gpu_row(struct trial *trial, const struct gpu *gpu);

/* The second half of `probe sweep --full`. */
void matrix_run(struct trial *trial);
