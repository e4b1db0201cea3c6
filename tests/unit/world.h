/* A model of one node and its controller, which stands in for the survey's readings and for the
 * commands that enforce_run starts. Everything between those two is the product's own. */
#pragma once

#include "enforce/enforce.h"

#define GPUS 3
#define DRAIN_LIMIT 2
#define REBOOT_LIMIT 2

enum controller { CONTROLLER_UP, CONTROLLER_DOWN, CONTROLLER_FLAKY };
enum change { CHANGE_DRAIN, CHANGE_UNDRAIN, CHANGE_REBOOT };

struct model_gpu {
	bool broken;
	bool degraded;
	bool unreadable;
	bool missing;       /* to slurmd, when it starts */
	bool unsupported;   /* its remapping can no longer be asked for */
	int64_t xid_record; /* of this boot, plus 1; 0 for none */
	int64_t xid_time_s;
	bool xid_needs_repair;
	int64_t user_xid_record; /* likewise, of Xid 109 and Xid 31 under one and the same user */
};

struct world {
	uint64_t random;

	struct model_gpu gpus[GPUS];
	int64_t boot;
	int64_t uptime_s;
	int64_t records;
	int64_t first_record; /* those before it have been overwritten */
	int64_t clock_s;

	enum controller controller;
	bool drained;
	bool down;
	bool invalid;     /* it has registered with too few GPUs */
	bool shown_mixed; /* to a question about it alone, whatever it is */
	bool maintenance;
	bool reboot_pending;
	bool rebooting;
	bool resume_after_reboot;
	bool admins;     /* the drain is an admin's */
	bool overwrites; /* a registration's complaint replaces a drain's reason, as 24.11 does */
	bool slurms;     /* Slurm has drained a node that was in service */
	bool admin_cuts_in; /* with a drain, before one of the run's reads */
	int table_loads;
	int other_degraded; /* nodes, all drained before this one */
	int other_rebooting;
	bool count_fails; /* the controller answers for one node, but not for all */
	int64_t reason_clock_s;
	char reason[REASON_SIZE + 32];
	char extra[4096];

	/* Called before the controller applies a change of ours. */
	void (*on_change)(enum change change);
};

extern struct world world;

/* A number below `bound`. */
int world_roll(int bound);

void world_admin_drains(void);
void world_register(void);
void world_return_to_service(void);
