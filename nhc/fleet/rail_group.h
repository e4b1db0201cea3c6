/* One rail across the nodes that have it, searched by all-reduces between pairs of them. */
#pragma once

#include "fleet.h"
#include "policy/search.h"

struct rail_group {
	struct rail rail;
	const char *model;
	struct {
		LIST_OF(struct member *);
	} members;
	struct search search;
	struct {
		LIST_OF(struct note);
	} troubles;          /* of each pair test, if it gave no figure */
	struct note version; /* of the library, in the last one that gave a figure */
};

struct rail_groups {
	LIST_OF(struct rail_group);
};

/* The first two start nccl-tests with MPI, and the last our own ranks. */
enum launcher_kind { LAUNCHER_SRUN, LAUNCHER_MPIRUN, LAUNCHER_PLAIN };

struct launcher {
	enum launcher_kind kind;
	char program[PATH_MAX]; /* of nccl-tests */
	struct self self;
	double floor; /* GB/s, or 0 */
	int64_t bytes;
};

/* Nodes meet only those with the same GPUs and the same name for the rail. */
void rail_groups_plan(struct rail_groups *groups, const struct fleet *fleet);

void rail_group_search(struct rail_group *group, const struct fleet *fleet,
		       const struct launcher *launcher);

/* Remark on the nodes and paths that are bad, and add each proven fault to its node's findings. */
void rail_group_judge(const struct rail_group *group, struct fleet *fleet);

void rail_groups_free(struct rail_groups *groups);
