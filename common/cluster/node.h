/* A node as Slurm's controller sees it. */
#pragma once

#include "state/state.h"

/* Our key of the node's Extra, as JSON; or empty. */
struct node_record {
	char text[2048];
};

struct slurm_node {
	bool known;         /* false if the state could not be read; nothing else is then set */
	bool drained;       /* other than by a probe's hold */
	bool probing;       /* held by a probe, which may have ended */
	bool adopted;       /* the drain is LBNL NHC's, and the config makes those ours */
	bool down;          /* or failed, or not yet properly registered */
	bool in_transition; /* powering up or down, or rebooting */
	bool powered_down;  /* or on its way down or up, or not yet part of the cluster */
	/* Asked about one node, the controller says "mixed" by a count of CPUs that it may not have
	 * brought up to date, in place of idle, allocated or down. The flags are always current. */
	bool may_be_stale;
	bool reboot_pending;
	bool rebooting;
	bool in_maintenance;
	bool reserved;
	bool planned; /* for a job that the backfill scheduler has in mind */
	bool without_jobs;
	bool not_responding;
	char reason[REASON_SIZE];         /* its first line */
	char reason_by[DEVICE_NAME_SIZE]; /* "user@time" */
	int64_t reason_time;              /* wall-clock seconds; 0 if not known */
	char gres[MESSAGE_SIZE];          /* without the sockets, which differ among like nodes */
	char gpu_types[MESSAGE_SIZE];     /* in the order of Gres=, each followed by a space */
	struct fact gpus;                 /* from Gres= */
	bool takes_record;                /* its Extra was read, and is empty or a JSON object */
	struct node_record record;
};

/* Take in one line of `scontrol show node`. */
void slurm_node_parse_line(struct slurm_node *node, char *line);

/* Take in sinfo's "STATE|GRES|USER|TIME|REASON". */
void slurm_node_parse_row(struct slurm_node *node, char *row);

/* Add up the GPUs of a value of Gres=. */
void slurm_node_parse_gres(struct slurm_node *node, char *gres);

/* Whether Slurm has drained it for a failed prolog, ours or another's. */
bool slurm_node_has_prolog_error(const struct slurm_node *node);

/* Whether its reason is the one that Slurm gives to a node which registers with too little. */
bool slurm_node_has_registration_reason(const struct slurm_node *node);

/* Whether a stale view may hide that it is down. A node that is down always has a reason. */
bool slurm_node_may_be_down(const struct slurm_node *node);

/* Whether Slurm would start jobs on it, or will once nothing else is in the way. */
bool slurm_node_in_service(const struct slurm_node *node);
