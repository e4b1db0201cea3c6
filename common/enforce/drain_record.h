/* The state's account of our drain: whether it is active, who lifted it, what it counts for, and
 * whether it is held. These run under the lock, and do no I/O. Private to enforce/. */
#pragma once

#include "enforce/remember.h"

/* Set the record against Slurm's view of the node, before the survey is judged. */
void drain_record_compare(struct state *state, const struct observation *seen);

/* After it has been judged: hold a node whose fault has come back after our reboot. */
void drain_record_notice_relapse(struct state *state, const struct observation *seen);

/* A view proves nothing if it was read before the record's last change, or while the node reboots:
 * it does not show on which side of the reboot we are. */
bool drain_record_view_is_current(const struct state *state, const struct observation *seen);

/* What a run has done in Slurm since it last recorded its actions. */
struct deeds {
	bool lifted; /* undrained the node, or tried to */
	bool asked_for_reboot;
	bool job_cancelled; /* refused, and not requeued */
	bool shares_cause;  /* with other nodes, so its drain is no offence */
	enum withheld withheld;
	/* Each if it has made one that later runs can go by. */
	struct drain_census census;
	struct drain_census reboot_census;
};

/* What became of the node's drain after we acted. */
struct settlement {
	const struct config *config;
	const struct faults *faults;   /* the ones that we acted on */
	const struct slurm_node *node; /* as read back */
	bool ours;                     /* it is drained, and the reason is to be recorded */
	struct deeds deeds;
	bool prolog_error_expected;
	struct fact uptime_s;
};

bool drain_record_needs_settling(const struct state *state, const struct settlement *settlement);

/* A callback for store_update. */
void drain_record_settle(struct state *state, void *settlement);
