/* What the node itself shows of how slurmd has listed its GPUs. */
#pragma once

#include "base/error.h"
#include "model/fact.h"
#include "parse/gres_conf.h"

/* Fill `conf`, whose `node` is set. The caller frees conf->files whatever the result. */
int read_gres_conf(const char *slurm_conf, struct gres_conf *conf, struct error *err);

/* In a prolog or an epilog: whether slurmd detected every GPU in gres.conf when it started. Absent
 * if the hook's environment does not tell. */
struct fact read_gres_all_detected(const struct gres_conf *conf);
