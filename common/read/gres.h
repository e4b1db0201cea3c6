/* Reading gres.conf, which lies beside slurm.conf and never under a sysroot. */
#pragma once

#include "base/error.h"
#include "parse/gres_conf.h"

/* Fill `conf`, whose `node` is set. The caller frees conf->files whatever the result. */
int read_gres_conf(const char *slurm_conf, struct gres_conf *conf, struct error *err);
