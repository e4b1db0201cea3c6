/* What gres.conf says of one node's GPUs: which device each GRES index stands for. */
#pragma once

#include "base/list.h"

enum gres_detection {
	GRES_DETECT_UNSET,
	GRES_DETECT_OFF,
	GRES_DETECT_BY_ADDRESS, /* through a vendor's library, which lists GPUs in PCI order */
	GRES_DETECT_BY_FILE, /* AutoDetect=nvidia, which leaves them in the order of their files */
};

struct gres_conf {
	const char *node;
	enum gres_detection for_all;
	enum gres_detection for_node;
	struct {
		LIST_OF(int);
	} minors; /* of the files, in the order written */
	char type[64];
	const char *unmappable; /* why the indexes cannot be told, or NULL */
};

/* Take in one logical line, without continuations or "Include". */
void gres_conf_line(struct gres_conf *conf, char *text);

enum gres_detection gres_conf_detection(const struct gres_conf *conf);
