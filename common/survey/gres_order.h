/* How slurmd has ordered the node's GPUs. That depends on whether its AutoDetect worked, and so on
 * its release and its plugins. */
#pragma once

#include "cluster/slurm.h"
#include "model/facts.h"
#include "parse/gres_conf.h"

/* Starts the error, and so the doubt in a job's record. */
#define GRES_ORDER_UNKNOWN "the order of Slurm's GPUs is not known"

enum gres_order {
	GRES_AS_WRITTEN, /* in gres.conf: nothing was detected */
	GRES_BY_ADDRESS, /* as a maker's library lists them */
	GRES_BY_FILE,    /* by the names of their device files */
};

/* Fails where the order would be a guess. Outside a hook, a plugin that Slurm has is taken to have
 * worked, provided that a hook would notice if it had not. */
int gres_order_find(enum gres_order *order, const struct gres_conf *conf, const struct facts *facts,
		    bool in_hook, const struct slurm *slurm, struct error *err);
