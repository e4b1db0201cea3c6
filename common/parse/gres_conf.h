/* What gres.conf says of one node's GPUs: which device each GRES index stands for. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

#define GRES_TYPE_SIZE 64

/* The values of AutoDetect, in the order in which Slurm looks for them. */
enum gres_detection {
	GRES_DETECT_UNSET,
	GRES_DETECT_OFF,
	GRES_DETECT_FULL,
	GRES_DETECT_NVML,
	GRES_DETECT_RSMI,
	GRES_DETECT_ONEAPI,
	GRES_DETECT_NRT,
	GRES_DETECT_NVIDIA,
};

/* One GPU of Slurm's, which may be a MIG instance or a partition. */
struct gres_file {
	const char *device_file; /* as struct vendor has it */
	int minor;               /* which a MIG instance shares with its GPU */
	char type[GRES_TYPE_SIZE];
};

struct gres_conf {
	const char *node;
	enum gres_detection for_all;
	enum gres_detection for_node;
	struct {
		LIST_OF(struct gres_file);
	} files;                   /* in the order written */
	char type[GRES_TYPE_SIZE]; /* of the latest line */
	bool has_gpu_line;
	bool several_types;
	bool chooses_variables; /* Flags says which of CUDA_VISIBLE_DEVICES and its like are set */
	const char *unmappable; /* why the indexes cannot be told, or NULL */
};

/* Take in one logical line, without continuations or "Include". */
void gres_conf_line(struct gres_conf *conf, char *text);

/* As written, whether or not this Slurm can do it. Never GRES_DETECT_UNSET. */
enum gres_detection gres_conf_detection(const struct gres_conf *conf);
