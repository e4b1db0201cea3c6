/* What NCCL is given before it starts: a library that root may load, and an environment. */
#pragma once

#include "load/engine.h"

/* For ranks of one machine, whose listeners are then out of other machines' reach. */
#define NCCL_ON_LOOPBACK "NCCL_SOCKET_IFNAME==lo"

/* NCCL's, or RCCL's for AMD's GPUs. Fails too if what it would read or load cannot be trusted. */
int nccl_find_library(const struct load_request *request, char path[PATH_MAX], struct error *err);

/* For any NCCL of ours. They win over probe.environment, and that over /etc/nccl.conf. */
void nccl_add_variables(const struct config *config, struct words *variables);

/* Without it NCCL would silently use TCP when it has no RDMA device. */
void nccl_require_rdma(const struct config *config, struct words *variables);

/* Fails if the site has chosen TCP itself, which is no test of the RDMA NICs. */
int nccl_refuse_sockets(const struct config *config, struct error *err);
