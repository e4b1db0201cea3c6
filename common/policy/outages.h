/* From Slurm's node events to outages, and which of those are the node's own fault. No I/O. */
#pragma once

#include "cluster/records.h"
#include "report/reason.h"

/* So many nodes that fail alike within so short a time have a cause in common. */
#define SHARED_NODES 4
#define SHARED_WITHIN_S ((int64_t)15 * 60)

#define CAUSE_SIZE 64

enum outage_kind { OUTAGE_FAULT, OUTAGE_SHARED, OUTAGE_PLANNED, OUTAGE_PROBE, OUTAGE_KINDS };

extern const char *const outage_kind_names[];

/* An unbroken time out of service, from its first fault on if it has one. Points into the events.
 */
struct outage {
	const char *node;
	int64_t start;
	int64_t end; /* at the period's end, if it lasts */
	bool lasts;
	enum outage_kind kind;
	const char *reason;
	char fault[CAUSE_SIZE]; /* the reason's gist, like "gpu3 Xid 79" */
	char cause[CAUSE_SIZE]; /* the same for any such device, like "gpu Xid 79" */
	int64_t rewordings;
	struct job_run during;
};

struct outages {
	LIST_OF(struct outage);
};

/* Those that overlap the period, by node and then by time. Sorts `events`. */
void outages_from_events(struct outages *outages, struct node_events *events, struct period period);

/* How much of it lies within the period. */
int64_t outage_seconds(const struct outage *outage, struct period period);
