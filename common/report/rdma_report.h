/* The figures of `probe rdma`. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "model/rdma_exchange.h"

/* Adds to the JSON's "probe", and prints the same for people. `to` is a port or a peer. */
void report_rdma_exchange(const char *from, const char *to, const struct rdma_exchange *exchange,
			  json_t *figures, FILE *text);
