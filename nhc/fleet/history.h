/* fleet history: which nodes keep failing, what that has cost, and whose jobs it hit. */
#pragma once

#include "fleet.h"
#include "policy/lemons.h"

struct fleet_history {
	struct period period;
	struct node_events events;
	struct outages outages;
	int64_t cluster_size; /* 0 if it is not known */
	json_t *jobs;         /* by node, in lower case, and then by id */
	json_t *parts;        /* the failures by serial, and then by node */
	struct notes notes;
};

/* history.c */
int fleet_history(struct fleet *fleet);

/* history_jobs.c */

/* Take the jobs that our remarks in its comment, or the marks of the outages' reasons, name. */
void history_add_commented_job(void *history, const struct commented_job *job);
void history_add_marked_jobs(struct fleet_history *history);

/* The jobs that a node has hit, as an object; or NULL. */
json_t *history_jobs_of(const struct fleet_history *history, const char *node);

/* history_parts.c */

/* Take the serials that the outages' reasons give, or a file of the nodes' `status --json`. */
void history_add_named_parts(struct fleet_history *history);
int history_read_parts(struct fleet_history *history, const char *path, struct error *err);

/* The array of the parts that have failed in several nodes. */
json_t *history_moved_parts(const struct fleet_history *history);

/* history_json.c: the document. Listing each outage makes it many times as large. */
json_t *history_to_json(const struct fleet_history *history, bool with_outages);

/* The object under `key`, which is added if need be. */
json_t *history_object_at(json_t *object, const char *key);

/* history_text.c */
void history_print(const json_t *document);
