/* What a node remembers between runs. A zeroed state is that of a node which remembers nothing. */
#pragma once

#include <limits.h>

#include "model/facts.h"
#include "state/faults.h"
#include "state/flickers.h"
#include "state/gpu_tests.h"
#include "state/inventory.h"
#include "state/pauses.h"
#include "state/sweeps.h"

#define REASON_SIZE 448
#define READER_NAME_SIZE 128
/* A reader that is stuck for so long shows its GPU to be hung. */
#define STUCK_TOO_LONG_S 60

/* The last reading of a counter in this boot. */
struct counter {
	struct device device;
	char name[TALLY_NAME_SIZE];
	int64_t value;
	int64_t read_s;   /* the uptime of that reading, or of an equal one shortly before it */
	int64_t recent;   /* how much it has risen since `window_s` */
	int64_t window_s; /* the uptime of the first of those rises */
};

/* The names of stuck readers that load a GPU. That of a CUDA test goes on with the GPU's address.
 */
#define STUCK_CUDA_TEST "cuda-test "
#define STUCK_PROBE_LOAD "probe's load"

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

/* Why a node stays drained when its faults have cleared. */
enum hold { HOLD_NONE, HOLD_REPEAT_OFFENDER, HOLD_AFTER_REBOOT };

/* The last count against a limit, which fetches every node. */
struct drain_census {
	struct fact at_s; /* the uptime; absent if there is no count */
	int64_t nodes;    /* of the cluster */
	int64_t peers;    /* those that are powered up, and have this node's Gres= */
	int64_t ahead;    /* of this node */
	int64_t rounds;   /* that are over, if there was room and the node's turn did not come */
};

struct drain_record {
	char reason[REASON_SIZE]; /* empty unless we drained the node, or set out to */
	bool adopt_prolog_error;  /* we failed a prolog before the node was drained */
	struct fact refused_at_s; /* the uptime when we last refused a job that was not requeued */
	int64_t serial; /* rises with each change, so that a run can tell its view is old */
	struct drain_census census;
	struct drain_census reboot_census;
	enum hold hold;
	bool taken_over; /* an admin's reason has been seen in place of ours */
	bool seen;       /* in Slurm, in this boot */
	bool counted;    /* as an offence */
	bool cleared; /* by an admin's `clear`, which no run has yet set against Slurm's reason */
};

/* The last reboot that we asked for. */
struct reboot_record {
	char reason[REASON_SIZE]; /* empty if there is none */
	int64_t at;               /* wall-clock seconds */
	bool done;
	bool returned; /* the node has been in service since */
};

/* A drain that counts toward resume.offence_limit. */
struct offence {
	int64_t at; /* wall-clock seconds */
};

/* A check that has been `unknown` on one device in so many health runs in a row. */
struct blind_spot {
	char check[CHECK_NAME_SIZE];
	char device[DEVICE_NAME_SIZE];
	int64_t runs;
};

struct blind_spots {
	LIST_OF(struct blind_spot);
};

/* An Xid that programs can raise, as it was last logged on a GPU under one user in this boot. */
struct user_xid {
	struct device gpu;
	char message[MESSAGE_SIZE];
	int64_t uid;
	int64_t seen_s; /* the uptime */
	bool spent;     /* it has led to a fault, and counts only while that is open */
};

/* A site's probe that has passed on this node, and so may fail it. */
struct site_pass {
	char name[DEVICE_NAME_SIZE];
	int64_t digest; /* of the command line and the program that passed */
};

struct site_passes {
	LIST_OF(struct site_pass);
};

/* The health program's load tests. Times are wall-clock seconds. */
struct test_schedule {
	int64_t tried_at;   /* the last try that counts, however it ended */
	int64_t not_before; /* after a try that does not count, or for the node's turn */
	bool has_turn;      /* so it waits for no other before its next try */
	/* A GPU has had a fault, or is new, and the test has not run since. */
	bool gpu_test_owed;
	bool sweep_owed;
	int64_t gpu_parts;          /* a digest of the GPUs' UUIDs; 0 until they are known */
	char ground[16];            /* of the last try that loaded the GPUs */
	char trouble[MESSAGE_SIZE]; /* why the last try gave no verdict; empty if it gave one */
};

struct state {
	char node[HOST_NAME_MAX + 1]; /* whose it is; empty until that is known */
	char boot_id[BOOT_ID_SIZE];
	struct fact machine;    /* see struct host */
	struct fact log_cursor; /* the first kernel record of this boot that is not yet judged */
	int64_t log_lost; /* records of this boot that nobody judged, since the last `clear` */
	bool log_has_old_failure; /* in this boot, from over an hour before the state began */
	struct fact slurm_gpus;   /* from the node's Gres= */
	int64_t clean_runs;       /* health runs in a row with no `fail` or `unknown` */
	int64_t health_serial;    /* rises with each health run that has something to count */
	struct drain_record drain;
	int64_t drains; /* how often we have drained the node */
	struct reboot_record reboot;
	struct {
		LIST_OF(struct offence);
	} offences;
	struct pauses pauses;
	struct inventory inventory;
	struct faults faults;
	struct blind_spots blind_spots;
	struct flickers flickers;
	struct {
		LIST_OF(struct user_xid);
	} user_xids;
	struct {
		LIST_OF(struct counter);
	} counters;
	struct sel_cursor sel_cursor;     /* it outlasts a boot, as the BMC's log does */
	struct sel_events sel_conditions; /* that the log has asserted, and that have not ended */
	struct stuck_readers stuck;
	struct good_sweeps good_sweeps;
	struct gpu_test_records gpu_tests;
	struct site_passes site_passes;
	struct sweep_record last_sweep;
	struct test_schedule schedule;
};

extern const char *const hold_names[];

void state_free(struct state *state);
void state_copy(struct state *to, const struct state *from);

/* Byte for byte, which is quick; so false does not prove that any value differs. */
bool state_is_untouched(const struct state *copy, const struct state *original);

/* Bring the state up to now: end the pauses whose time is up and, if the node has rebooted, forget
 * what held for the earlier boot only. */
void state_catch_up(struct state *state, const struct host *host);

/* Whether the node's name has passed to another machine: the firmware's id differs, or every GPU
 * and NIC does. */
bool state_is_of_other_machine(const struct state *state, const struct facts *facts);

/* Forget what was learned of the other machine, but not the faults of parts that have moved. */
void state_change_machine(struct state *state, const struct facts *facts);

/* Lift any hold, and forget what led to it. */
void state_pardon(struct state *state);

/* How many offences lie within the last `window_s` seconds. */
int64_t state_recent_offences(const struct state *state, int64_t window_s);

/* In how many health runs in a row the check has been `unknown` on the device of that name. */
int64_t state_blind_runs(const struct state *state, const char *check, const char *device);

/* The counter's last reading; NULL if there is none, or it was of another part. */
const struct counter *state_counter(const struct state *state, const struct device *device,
				    const char *name);
void state_set_counter(struct state *state, const struct counter *reading);

/* The reader of this name, if it is still stuck. */
const struct stuck_reader *state_stuck_reader(const struct state *state, const char *name);

/* Forget the readers that have ended, and add `fresh`. */
void state_update_stuck(struct state *state, const struct stuck_readers *fresh);
