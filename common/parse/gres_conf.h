/* What gres.conf says of one node's GPUs: which device each GRES index stands for. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

#define GRES_TYPE_SIZE 64

enum gres_detection {
	GRES_DETECT_UNSET,
	GRES_DETECT_OFF,
	GRES_DETECT_BY_ADDRESS, /* through a vendor's library, which lists GPUs in PCI order */
	GRES_DETECT_BY_FILE, /* AutoDetect=nvidia, which leaves them in the order of their files */
};

/* One GPU of Slurm's, which may be a MIG instance or a partition. */
struct gres_file {
	int minor;   /* of /dev/nvidiaN, which a MIG instance shares with its GPU */
	bool render; /* the minor is that of AMD's /dev/dri/renderDN instead */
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
	const char *unmappable; /* why the indexes cannot be told, or NULL */
};

/* Take in one logical line, without continuations or "Include". */
void gres_conf_line(struct gres_conf *conf, char *text);

enum gres_detection gres_conf_detection(const struct gres_conf *conf);
