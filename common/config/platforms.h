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
};

struct platforms {
	json_t *entries;
	LIST_OF(struct platform);
};

/* Call platforms_free whatever the result. */
int platforms_load(struct platforms *platforms, const char *site_path, struct error *err);
void platforms_free(struct platforms *platforms);

/* The first entry that matches a GPU's model name, or NULL. */
const struct platform *platforms_find(const struct platforms *platforms, const char *model);
