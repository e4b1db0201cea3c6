/* Every node of the cluster with its record, in one call. */
#pragma once

#include "cluster/slurm.h"

/* `record` is NULL if the node has none. */
typedef void slurm_record_visitor(void *context, const char *name, const struct slurm_node *node,
				  const json_t *record);

int slurm_each_record(const struct slurm *slurm, slurm_record_visitor *visit, void *context,
		      struct error *err);
