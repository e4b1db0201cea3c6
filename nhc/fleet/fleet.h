/* Many nodes, and what is known and said of them. */
#pragma once

#include "../command.h"
#include "base/words.h"
#include "cluster/fleet.h"
#include "load/tool.h"

#define MOST_MEMBERS 65536
#define TRAIT_SIZE 96
#define ON_OTHER_NODES "was started on different nodes from those requested"

/* What like nodes have in common. */
enum trait {
	TRAIT_GPUS,
	TRAIT_DRIVER,
	TRAIT_GPU_FIRMWARE,
	TRAIT_PORTS,
	TRAIT_NIC_FIRMWARE,
	TRAITS
};

/* A GPU, and an active port of a NIC that is nearest to it. */
struct rail {
	int64_t gpu; /* its ordinal in a job that has them all */
	struct device nic;
	char hca[DEVICE_NAME_SIZE];
	int64_t rate_mbps;
};

struct member {
	char name[HOST_NAME_SIZE];

	/* From Slurm. */
	char state[32];
	char reason[MESSAGE_SIZE / 2];
	struct words partitions;
	int64_t slurm_gpus;
	char gres[MESSAGE_SIZE];
	char reservation[MESSAGE_SIZE / 2]; /* an active one that it is in; or empty */
	bool wanted;                        /* a step is to go to it */

	/* From its report. */
	bool reported;
	enum status status;
	char model[TRAIT_SIZE];
	char traits[TRAITS][TRAIT_SIZE];
	struct findings findings;
	struct {
		LIST_OF(struct rail);
	} rails;
	json_t *settings; /* that would expect its hardware */
	json_t *probes;   /* the `probe` of each such report, as "cuda"; or NULL */

	/* Of a sweep. */
	bool was_blamed; /* by an earlier one, and that fault is still open */
	bool passed_a_rail;
	bool left_in_doubt;
};

/* A finding, and all the nodes that it holds for. */
struct remark {
	struct finding finding;
	struct words nodes;
};

/* What reports are read. All zeroes stands for those of `check` and `probe`. */
struct report_reader {
	const char *command; /* that prints them with --json */
	bool (*recognises)(const json_t *report);
	/* Sets member->reported, which is set already if this is a second report. */
	int (*take)(void *context, struct member *member, json_t *report, struct error *err);
	void *context;
};

struct fleet {
	struct setup *setup;
	const struct invocation *invocation;
	int64_t job;      /* the allocation that steps run in, or 0 */
	json_t *cluster;  /* the Gres= of each node that Slurm shows as powered up; or NULL */
	json_t *degraded; /* likewise of each that is drained, and counts against drain.limit */
	struct report_reader reader;
	struct error unread; /* why the first file that gave no report gave none */
	struct {
		LIST_OF(struct member);
	} members;
	json_t *places; /* each member's, by its name */
	struct {
		LIST_OF(struct remark);
	} remarks;
};

/* members.c */

/* The member of that name, new or not; NULL past MOST_MEMBERS. Adding invalidates pointers. */
struct member *fleet_member(struct fleet *fleet, const char *name);
int fleet_add_hosts(struct fleet *fleet, char *const *lists, struct error *err);

/* The names of the members that `chosen` accepts, folded. The caller frees them. */
char *fleet_hosts(const struct fleet *fleet,
		  bool (*chosen)(const struct member *member, const void *context),
		  const void *context);

void fleet_free(struct fleet *fleet);

/* remarks.c */

void fleet_remark(struct fleet *fleet, const char *node, const struct finding *finding);
struct finding fleet_finding(const char *check, enum status status, const char *format, ...)
	PRINTF_LIKE(3);
void fleet_remark_unreached(struct fleet *fleet, const struct member *member, const char *why);
enum status fleet_status(const struct fleet *fleet);

/* The document with the status and the findings; or the same as text. */
json_t *fleet_to_json(struct fleet *fleet);
void fleet_print(struct fleet *fleet);
void fleet_print_remarks(struct fleet *fleet);

/* reports.c */

/* Take every whole report in the text, and return their number. Returns -1 if there is other JSON;
 * and also, with EBADMSG, if one is cut short. */
int fleet_read_reports(struct fleet *fleet, const char *text, const char *sender,
		       struct error *err);
int fleet_read_file(struct fleet *fleet, const char *path, struct error *err);

/* A file that is cut short, or holds no report, is a finding; this fails if no file has any. */
int fleet_read_files(struct fleet *fleet, char *const *paths, struct error *err);

/* figures.c: those of the members' probes, if there are any. */
void fleet_print_figures(const struct fleet *fleet);
void fleet_add_figures(const struct fleet *fleet, json_t *document);

/* summary.c */
int64_t rail_port(const struct rail *rail);
void member_summarise(struct member *member, const json_t *report);

/* gather.c */

struct slurm fleet_slurm(const struct fleet *fleet);

/* Learn each member's state from Slurm, and which allocation we are in. */
int fleet_read_roll(struct fleet *fleet, struct error *err);

/* Read it again until the members that are completing now have ended that, for a while at most. */
int fleet_await_epilogs(struct fleet *fleet, struct error *err);

/* Want the members on which a small job can start, and learn their reservations. */
void fleet_want_nodes_with_room(struct fleet *fleet);

/* In an allocation of the user's own: want the members that are its nodes. */
void fleet_want_own_nodes(struct fleet *fleet);

/* Remark that the member's state keeps a test off it. */
void fleet_remark_state(struct fleet *fleet, const struct member *member);

/* Run `check` on each member that is wanted. */
void fleet_gather(struct fleet *fleet);

/* compare.c: `votes` is an object that starts empty. */
void fleet_vote_on_traits(const struct fleet *fleet, json_t *votes);

/* Add a `fleet.odd` warning for each trait in which the member differs from most of its kind. */
void fleet_find_odd(json_t *votes, const struct member *member, struct findings *findings);

/* drain.c: have the nodes act on a sweep's result, and add each that is drained to the array. */
void fleet_drain(struct fleet *fleet, json_t *drains);

/* These print the result, and return the exit status. */
int fleet_compare(struct fleet *fleet);
int fleet_print_baseline(struct fleet *fleet);
int fleet_sweep(struct fleet *fleet);
int fleet_show_status(struct fleet *fleet);

/* Raise the limit on open files, of which each launcher takes some. */
void fleet_allow_many_files(void);

/* Run launchers side by side, as clients of the Slurm in use. */
void fleet_run_steps(const struct fleet *fleet, struct tool_run *tools, size_t count,
		     int64_t seconds);
