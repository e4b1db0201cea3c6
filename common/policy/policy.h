/* Open faults + the node's Slurm state -> what to do. Pure functions. */
#pragma once

#include "cluster/node.h"
#include "config/config.h"
#include "model/job.h"
#include "report/reason.h"

enum node_action {
	NODE_LEAVE,
	NODE_DRAIN,
	NODE_DRAIN_WITHIN_LIMIT,
	NODE_REWORD, /* it is drained, by us, for something else */
	NODE_UNDRAIN,
};

struct node_decision {
	enum node_action action;
	struct reason reason; /* empty unless a fault is active, or a hold is still to be shown */
	const char *why;      /* of NODE_LEAVE */
};

/* `may_undrain` is for a health run whose state was saved. */
struct node_decision policy_for_node(const struct state *state, const struct slurm_node *node,
				     const struct config *config, bool may_undrain);

/* Whether Slurm has put its complaint about the node's registration in place of our reason. */
bool policy_reason_was_overwritten(const struct state *state, const struct slurm_node *node);

/* Whether the node is drained with a reason of ours, with that, or one that our prolog caused. */
bool policy_drain_is_ours(const struct state *state, const struct slurm_node *node);

/* Whether the drain is a degraded one of ours that we would lift if it were past the limit. */
bool policy_may_withdraw(const struct state *state, const struct slurm_node *node);

/* The reason to reboot the node with; empty unless a reboot is to be asked for now. */
struct reason policy_for_reboot(const struct state *state, const struct slurm_node *node,
				const struct config *config);

/* Whether a program may have caused the failure, so that its reason names the job. */
bool policy_may_be_wedge(const struct finding *failure, const struct config *config);

/* Whether an admin has taken the node out of service, or reserved it for maintenance. */
bool policy_work_is_planned(const struct state *state, const struct slurm_node *node);

/* Whether the drain is ours and the state knows nothing of it: a diskless node has rebooted. */
bool policy_drain_is_unrecorded(const struct state *state, const struct slurm_node *node);

/* Whether the device that a reason of ours names, if any, is present and passes. */
bool policy_named_device_passes(const char *reason, const struct findings *findings);

enum job_action {
	JOB_RUN,
	JOB_MOVE_IF_POSSIBLE, /* degraded: never kill it */
	JOB_REFUSE,
};

struct job_decision {
	enum job_action action;
	struct reason fault; /* the one that touches the job */
};

/* Whether the finding is on something that the job depends on. */
bool policy_concerns_job(const struct finding *finding, const struct job *job,
			 const struct job_devices *devices);

struct job_decision policy_for_job(const struct faults *faults, const struct job *job,
				   const struct job_devices *devices);

/* Of the links that the job needs, the one still training that is the most likely to come up; or
 * NULL. */
const struct finding *policy_awaited_link(const struct findings *findings, const struct job *job,
					  const struct job_devices *devices);

/* How many of so many like nodes a limit allows. */
int64_t policy_drain_limit(struct portion limit, int64_t nodes);

/* To count the cluster's drains is to fetch every node. These say when the last count will do. */

/* It showed that our degraded drain is within the limit, and no later drain can get ahead of it. */
bool policy_counted_within_limit(const struct state *state, const struct config *config);

/* It found no room, and it is not yet time for another. A hook leaves that to the health runs. */
bool policy_census_says_wait(const struct drain_census *census, struct portion limit,
			     bool health_run, struct fact uptime_s);

/* Likewise, and it kept every active fault from draining the node. */
bool policy_counted_past_limit(const struct state *state, const struct config *config,
			       bool health_run, struct fact uptime_s);

/* Which of two failures is named first: a broken one, and then by the table of checks, which puts
 * causes first. */
bool policy_leads(const struct finding *a, const struct finding *b);
