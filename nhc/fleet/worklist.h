/* For `fleet status`: the nodes that have something wrong, and what the admin must do about each.
 */
#pragma once

#include "cluster/node.h"
#include "fleet.h"

/* From the most work to the least. */
enum task {
	TASK_REPLACE,
	TASK_REBOOT,
	TASK_RESET,
	TASK_CONFIGURE,
	TASK_RESUME,
	TASK_NOTHING,
	TASKS
};

enum node_phase { NODE_UNKNOWN, NODE_IN_SERVICE, NODE_DRAINED, NODE_DOWN, NODE_REBOOTING };

extern const char *const task_names[];
extern const char *const node_phase_names[];

struct job_hit {
	int64_t id;
	char user[USER_NAME_SIZE];
};

struct open_fault {
	struct finding finding;
	int64_t since; /* wall-clock seconds; 0 if not known */
	char phase[16];
	struct {
		LIST_OF(struct job_hit);
	} jobs;
	int64_t more_jobs;
};

/* What is wrong with a node. */
struct work_item {
	char node[HOST_NAME_SIZE];
	enum task task;
	enum node_phase phase;
	bool drained;
	bool drain_is_foreign;
	bool past_limit;
	bool observing;
	bool from_reason; /* the node has no record */
	enum hold hold;
	char reason[REASON_SIZE];
	struct {
		LIST_OF(struct open_fault);
	} faults;
	int64_t more_faults;
};

struct worklist {
	LIST_OF(struct work_item);
	struct words out_for_others; /* drained or down, with no fault that we know of */
};

/* worklist.c */

/* `record` is a node's record, its `status --json`, or NULL. Returns the new item, without its
 * name; or NULL if nothing is wrong that is ours to tell. Adding invalidates pointers. */
struct work_item *worklist_add(struct worklist *list, const struct slurm_node *node,
			       const json_t *record);

/* Whether worklist_add can read the record. If it cannot, it goes by the node's reason. */
int worklist_validate(const json_t *record, struct error *err);

bool open_fault_stands(const struct open_fault *fault);
void worklist_forget(struct worklist *list, const char *node);
void worklist_free(struct worklist *list);

/* worklist_table.c */
void worklist_print_task(const struct worklist *list, enum task task);

/* worklist_commands.c: the shell's lines for a task, none if no node has it. */
void worklist_add_commands(const struct worklist *list, enum task task, struct words *commands);

/* The nodes of the items that `chosen` accepts, folded. The caller frees them. */
char *worklist_hosts(const struct worklist *list,
		     bool (*chosen)(const struct work_item *item, const void *context),
		     const void *context);
