/* The verdicts of `probe rdma`, and the floor that `explain` shares with it. */
#pragma once

#include "check/check.h"
#include "model/rdma_exchange.h"

/* Smaller messages do not fill a link. */
#define RDMA_JUDGED_BYTES (1 << 20)

/* A port is blamed if it is bad with so many good partners. */
#define PROOF_FOR_PORTS 3

/* What a link of this rate must reach with such messages, in the rate's unit. */
double rdma_floor(const struct config *config, double rate, int64_t bytes);

bool rdma_port_is_testable(const struct config *config, const struct port *port);

/* The link's rate, unless the card and its slot cannot feed it by design. */
double rdma_expected_gbps(const struct facts *facts, const struct port *port);

/* The operation that ended worst, or else the slower one. Its figure is a share of the expected. */
struct measurement rdma_worst_share(const struct rdma_exchange *exchange);

bool rdma_has_failed(const struct config *config, const struct rdma_exchange *exchange);

/* What the tests within the node have shown of one port. */
struct port_tests {
	const struct port *port;
	bool is_good;                       /* with some other port */
	size_t slow_with;                   /* so many good partners, if that is proof; or 0 */
	const struct rdma_exchange *paired; /* its latest; NULL if the node has no like port */
	struct rdma_exchange alone;         /* with itself, if it is neither good nor slow */
};

void rdma_judge_port(const struct evidence *evidence, const struct port_tests *tests,
		     struct findings *findings);

void rdma_judge_with_peer(const struct evidence *evidence, const struct port *port,
			  const char *peer, const struct rdma_exchange *exchange,
			  struct findings *findings);

void rdma_judge_serving(const struct evidence *evidence, size_t served, size_t offered,
			struct findings *findings);
