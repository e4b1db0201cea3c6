/* What is known of GPU models: conf/platforms.json. */
#pragma once

#include <jansson.h>

#include "base/list.h"
#include "base/pattern.h"

struct platform {
	struct pattern model;
	bool nvlink_board; /* every such GPU of a node has the same number of NVLinks or XGMI links
			    */
	bool host_uses_memory; /* so the GPU's may be in use without any process */
	int64_t mesh_links; /* that each GPU of a whole board has, if a node may have a part of one
			     */
	const json_t *floors;
};

struct platforms {
	json_t *entries;
	LIST_OF(struct platform);
};

/* Call platforms_free whatever the result. */
int platforms_load(struct platforms *platforms, const char *site_path, struct error *err);
void platforms_free(struct platforms *platforms);

/* The first entry that matches a GPU's model name, or NULL. Empty `platforms` stand for the
 * built-in ones. */
const struct platform *platforms_find(const struct platforms *platforms, const char *model);

/* The bus bandwidth in GB/s that an all-reduce over so many GPUs of one node must reach at this
 * size: that of the largest listed size that is not above it. 0 if there is none. */
double platforms_floor(const struct platforms *platforms, const char *model, int64_t gpus,
		       int64_t bytes);

/* Whether the model's entry has `nvlink_board`. */
bool platforms_is_board(const struct platforms *platforms, const char *model);
