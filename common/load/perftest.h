/* One RDMA transfer with perftest, whose two sides meet over TCP. */
#pragma once

#include "check/benchmarks.h"
#include "load/tool.h"
#include "parse/perftest.h"

#define PERFTEST_SOURCE "install the package perftest"

enum operation { OPERATION_WRITE, OPERATION_READ, OPERATIONS };

extern const char *const operation_programs[OPERATIONS];

/* What one side is to do, and what it printed. */
struct transfer_side {
	const struct port *port;
	enum operation operation;
	int64_t bytes;
	int tcp_port;
	const char *server; /* NULL on the server's own side */

	struct benchmarks benchmarks;
	struct perftest_text text;
};

/* `side` must stay where it is until transfer_finish. */
void transfer_prepare(struct transfer_side *side, struct tool_run *tool);

/* What the side's run shows. Frees both. */
struct measurement transfer_finish(struct transfer_side *side, struct tool_run *tool);

/* From one port of this node to another, or to itself. */
struct measurement transfer_within_node(const struct source *source, const struct port *from,
					const struct port *to, enum operation operation,
					int64_t bytes);
