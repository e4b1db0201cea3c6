/* What a node remembers between runs. A zeroed state is that of a node which remembers nothing. */
#pragma once

#include "model/facts.h"
#include "state/faults.h"
#include "state/inventory.h"

#define REASON_SIZE 384
#define READER_NAME_SIZE 128

/* The last reading of a counter in this boot. */
struct counter {
	struct device device;
	char name[CHECK_NAME_SIZE];
	int64_t value;
	int64_t read_s;   /* the uptime of that reading, or of an equal one shortly before it */
	int64_t recent;   /* how much it has risen since `window_s` */
	int64_t window_s; /* the uptime of the first of those rises */
};

/* A reader that did not die when it was killed. */
struct stuck_reader {
	char name[READER_NAME_SIZE];
	int64_t pid;
	int64_t start_time;  /* see process_start_time */
	struct fact since_s; /* the node's uptime when it started */
};

struct stuck_readers {
	LIST_OF(struct stuck_reader);
};

struct drain_record {
	char reason[REASON_SIZE]; /* empty unless we drained the node, or set out to */
	bool adopt_prolog_error;  /* we failed a prolog before the node was drained */
	struct fact refused_at_s; /* the uptime when we last refused a job that was not requeued */
	int64_t serial; /* rises with each change, so that a run can tell its view is old */
};

struct state {
	char boot_id[BOOT_ID_SIZE];
	struct fact log_cursor; /* the first kernel record of this boot that is not yet judged */
	struct fact slurm_gpus; /* from the node's Gres= */
	int64_t clean_runs;     /* health runs in a row with no `fail` or `unknown` */
	struct drain_record drain;
	struct inventory inventory;
	struct faults faults;
	struct {
		LIST_OF(struct counter);
	} counters;
	struct stuck_readers stuck;
};

void state_free(struct state *state);

/* If the node has rebooted, forget what held for the earlier boot only. */
void state_enter_boot(struct state *state, const char *boot_id);

/* The counter's last reading; NULL if there is none, or it was of another part. */
const struct counter *state_counter(const struct state *state, const struct device *device,
				    const char *name);
void state_set_counter(struct state *state, const struct counter *reading);

/* The reader of this name, if it is still stuck. */
const struct stuck_reader *state_stuck_reader(const struct state *state, const char *name);

/* Forget the readers that have ended, and add `fresh`. */
void state_update_stuck(struct state *state, const struct stuck_readers *fresh);
