/* Facts + earlier facts + config -> findings. A check does no I/O and never sleeps. */
#pragma once

#include "config/config.h"
#include "config/platforms.h"
#include "model/facts.h"
#include "state/state.h"

struct evidence {
	const struct facts *facts;
	const struct state *earlier;
	const struct config *config;
	const struct platforms *platforms;
	struct fact slurm_gpus; /* how many GPUs Slurm hands out on this node */
	bool whole_node;        /* every device was read, so what is not there is missing */
	bool from_file; /* the GPUs' facts are a recording, and the driver cannot be asked */
};

enum check_trait {
	CHECK_EVENT = 1,          /* reports what happened once; otherwise a state */
	CHECK_CONFIRM = 2,        /* a failure counts only if a second reading agrees */
	CHECK_TRAINS_AT_BOOT = 4, /* a failure only warns during drain.boot_grace */
	CHECK_LOG_RULES = 8,      /* kernel-log rules may report under its name */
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

/* Append the verdict of every check. */
void checks_run(const struct evidence *evidence, struct findings *findings);

/* Take back a failure that is in doubt, and append `why`. It becomes a warning; or `unknown` if its
 * fault is open, as a warning would count as a clean run. */
void checks_doubt_failure(struct finding *finding, const struct state *earlier, const char *why);

/* Store the counters whose rise the checks judge. */
void checks_remember_counters(const struct facts *facts, struct state *state);
