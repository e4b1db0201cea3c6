/* The steps that load the GPUs, each held against its goal. */
#pragma once

#include <jansson.h>

#include "kit.h"

/* No CUDA context is this small. A container's NVML may not list another's processes. */
#define IDLE_MIB 64

struct loads {
	const struct kit *kit;
	struct deadline end;
	const char *label; /* of the load that is running */
	bool sound;        /* nothing has failed, or missed its goal */

	struct source source; /* of the node as it was just before this load */
	struct gpu *gpus[MOST_DEVICES];
	size_t count; /* at least 1 */

	json_t *test;              /* the report of the full test, or NULL */
	char torch_nccl[PATH_MAX]; /* the library that PyTorch had loaded, or empty */
};

enum ending { ENDING_PASSED, ENDING_NOT_RUN, ENDING_MISSED, ENDING_FAILED };

/* Write a line of the summary. */
void loads_say(struct loads *loads, enum ending ending, const char *format, ...) PRINTF_LIKE(3);

/* Add a program's output to the details. */
void loads_keep(const struct loads *loads, const char *what, const char *text);

/* The first JSON object that starts a line of `text`, or NULL. */
json_t *loads_find_json(const char *text);

/* Why a probe's report, which may be NULL, is not a plain pass; NULL if it is. */
const char *loads_why_not_passed(const json_t *report);

/* A figure of a GPU in the report of `probe cuda`; 0 if it has none. */
double loads_figure(const json_t *report, struct pci_address gpu, enum gpu_figure figure);

/* Whether the list names loads, and nothing else. */
bool kit_knows_loads(const char *list);

/* Returns whether all that ran has passed. */
bool kit_run_loads(const struct kit *kit, struct deadline end);

/* gpu_test.c */
void load_deep(struct loads *loads);
void load_test(struct loads *loads);
void load_repeat(struct loads *loads);

/* Each in the file of its name. */
void load_burn(struct loads *loads);
void load_kill(struct loads *loads);

/* torch.c */
void load_torch(struct loads *loads);
void load_train(struct loads *loads);

/* collectives.c */
void load_sweep(struct loads *loads);
void load_nccl(struct loads *loads);
