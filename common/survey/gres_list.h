/* Slurm's list of the node's GPUs: a GRES index is a position in it. Private to survey/. */
#pragma once

#include "cluster/slurm.h"
#include "parse/gres_conf.h"
#include "parse/job_gres.h"
#include "read/reader.h"

/* A GPU, or a MIG instance or a partition of one. */
struct gres_slot {
	struct pci_address gpu;
	int64_t minor;
	char type[GRES_TYPE_SIZE]; /* empty unless gres.conf alone gives the order */
	size_t rank;
};

struct gres_list {
	LIST_OF(struct gres_slot);
	bool several_types; /* Slurm then gives a hook the indexes of one type alone */
	bool by_uuid;       /* Slurm has detected MIG instances, whose order cannot be worked out */
	struct fact fewest_gpus; /* that gres.conf implies */
};

/* The caller frees the list whatever the result. It is empty if it goes by UUID. In a hook, `named`
 * has the job's indexes, and only their slots are sure to be filled; elsewhere it is NULL. */
int gres_list_make(struct gres_list *list, const struct source *source,
		   const struct job_gres *named, const struct slurm *slurm, struct error *err);
