/* What perftest has measured between two ports. */
#pragma once

#include "model/load.h"

enum rdma_operation { RDMA_WRITE, RDMA_READ, RDMA_OPERATIONS };

struct rdma_exchange {
	int64_t bytes;   /* of a message */
	double expected; /* Gb/s */
	struct measurement measured[RDMA_OPERATIONS];
};
