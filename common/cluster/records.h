/* What Slurm's accounting remembers of a period: the nodes' events, and our remarks on jobs. */
#pragma once

#include "cluster/slurm.h"
#include "parse/node_events.h"

/* Wall-clock seconds. */
struct period {
	int64_t from;
	int64_t until;
};

/* Append each event that overlaps the period, some of them twice. */
int slurm_recall_events(const struct slurm *slurm, struct period period, struct node_events *events,
			struct error *err);

struct commented_job {
	int64_t id;
	const char *user;
	const char *comment;
};

/* Call `visit` for each try of a job of the period that has an AdminComment, for some twice. */
int slurm_recall_comments(const struct slurm *slurm, struct period period,
			  void (*visit)(void *context, const struct commented_job *job),
			  void *context, struct error *err);
