/* A pair test without MPI: one srun starts `gpu-nhc fleet rank` on two nodes, and what the ranks
 * say to each other goes out through its output and back in through its input. Each line is
 *   rank NUMBER NODE LINE
 * where LINE is one of load/nccl_ranks.h, or "cut ENDING WHY" for a load that could not start,
 * crashed or was killed. */
#pragma once

#include "fleet.h"
#include "load/nccl_ranks.h"

#define RANK_LINE "rank "
#define RANK_CUT "cut "

/* rank.c: on a node. Its operands are the GPU's ordinal and, if there is one, HCA:PORT. */
int fleet_rank(struct fleet *fleet);

/* rank_step.c: where the sweep runs. */

/* Beyond deadline.probe: for a rank to read its node first, and to kill its load afterwards. */
#define RANK_MARGIN_S 30

struct rank_step {
	const char *nodes[PAIR];
	const struct rail *rail;
	int64_t bytes;

	struct nccl_pair pair;
	int input_fd;
	char complaint[MESSAGE_SIZE / 2];
};

/* Set the first three members beforehand. `step` must stay where it is until it is finished. */
void rank_step_prepare(struct rank_step *step, const struct fleet *fleet, const struct self *self,
		       struct tool_run *tool);

/* `version` gets the library's, if it is known. */
struct measurement rank_step_finish(struct rank_step *step, const struct tool_run *tool,
				    struct note *version);
