/* Facts + earlier facts + config -> findings. A check does no I/O and never sleeps. */
#pragma once

#include "config/config.h"
#include "config/counter_rules.h"
#include "config/platforms.h"
#include "model/facts.h"
#include "state/state.h"

struct evidence {
	const struct facts *facts;
	const struct state *earlier;
	const struct config *config;
	const struct platforms *platforms;
	const struct counter_rules *counter_rules;
	const char *paused;     /* the patterns of the paused checks */
	struct fact slurm_gpus; /* how many GPUs Slurm hands out on this node */
	bool whole_node;        /* every device was read, so what is not there is missing */
	bool thorough;     /* so were the host and the site's scripts, which a job's hook skips */
	bool uncounted;    /* this run is unscheduled, or overlapped another health run */
	bool from_file;    /* the GPUs' facts are a recording */
	bool saved_text;   /* and may show any part of a node, or of several moments */
	bool driver_asked; /* now, or when that recording was made */
};

enum check_trait {
	CHECK_EVENT = 1,          /* reports what happened once; otherwise a state */
	CHECK_CONFIRM = 2,        /* a failure counts only if a second reading agrees */
	CHECK_TRAINS_AT_BOOT = 4, /* a failure only warns during drain.boot_grace */
	CHECK_LOG_RULES = 8,      /* kernel-log rules may report under its name */
	CHECK_COUNTER_RULES = 16, /* and counter rules */
	CHECK_ON_BUS = 32,        /* a failing PCIe switch could cause any of its failures */
	CHECK_ONLY_WARNS = 64,
	CHECK_NO_OFFENCE =
		128, /* its failures come of software or its setup, not of the hardware */
	CHECK_CONFIRM_SOME =
		256,            /* like CHECK_CONFIRM, for the failures that it marks `fleeting` */
	CHECK_LIKE_RESET = 512, /* a GPU fails it while it is being reset */
};

struct judge;

struct check {
	const char *name;
	/* The defaults of its failures. */
	enum severity severity;
	enum action action;
	unsigned int traits;

	/* Each that is set is called once, or for each such device in scope. */
	void (*node)(const struct judge *judge);
	void (*gpu)(const struct judge *judge, const struct gpu *gpu);
	void (*port)(const struct judge *judge, const struct port *port);
	void (*link)(const struct judge *judge, const struct link *link);
};

/* In the order in which faults lead a drain reason: causes before their symptoms. */
extern const struct check checks[];
extern const size_t check_count;

/* The checks' names, NULL-terminated. */
const char *const *check_names(void);

/* The row of that name, or NULL. */
const struct check *check_find(const char *name);

/* Succeeds if the shell pattern matches a check's name. */
int checks_require_match(const char *glob, struct error *err);

/* Whether the check is off or paused. */
bool check_is_idle(const struct config *config, const char *paused, const char *name);

/* Whether every check that matches the pattern is off or paused. */
bool checks_idle(const struct config *config, const char *paused, const char *glob);

/* Whether links may still be training. */
bool checks_in_boot_grace(const struct config *config, const struct host *host);

/* Append the verdict of every check that is neither off nor paused. */
void checks_run(const struct evidence *evidence, struct findings *findings);

/* Only the failures that a second reading must confirm. */
void checks_find_suspects(const struct evidence *evidence, struct findings *suspects);

/* Whether a message is that of a failed CUDA test. */
bool checks_is_cuda_failure(const char *message);

/* Whether the config has this port judged. */
bool port_is_watched(const struct config *config, const struct port *port);

/* A kernel rule's verdict, with its device as the facts know it, however often it has been judged.
 */
struct finding checks_describe_event(const struct evidence *evidence,
				     const struct log_event *event);

/* Add the verdicts on PCIe switches, once the failures in `findings` are final. */
void checks_correlate(const struct evidence *evidence, struct findings *findings);

/* Take back a failure that is in doubt, and append `why`. It becomes a warning; or `unknown` if its
 * fault is open, as a warning would count as a clean run. */
void checks_doubt_failure(struct finding *finding, const struct state *earlier, const char *why);

/* Forget the counters of every check that has been paused, so that they get new baselines. */
void checks_forget_paused_counters(const struct counter_rules *rules, struct state *state);

/* Store the counters whose rise the checks judge, and what they keep of the kernel's log. `state`
 * is evidence->earlier, and its log cursor has not moved yet. */
void checks_remember_counters(const struct evidence *evidence, struct state *state);
