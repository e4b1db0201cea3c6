/* Children with deadlines. Whatever can block runs in one, and nobody waits for one without
 * a bound: a process inside a wedged driver does not die when it is killed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/deadline.h"
#include "base/lines.h"

#define CHILD_OUTPUT_LIMIT_MIB 16

enum child_end {
	CHILD_FAILED,    /* did not start, crashed, or sent bad output */
	CHILD_EXITED,    /* see exit_status */
	CHILD_TIMED_OUT, /* and died when killed */
	CHILD_STUCK,     /* survived being killed; see pid */
};

struct child {
	/* Runs in a new process group, with /dev/null as descriptors 0 to 2 and none other open
	 * but `out_fd` and `keep_fds`. The child exits with 0 when it returns. */
	void (*run)(void *context, int out_fd);
	line_handler *on_line; /* runs in the parent, for each line written to out_fd */
	void *context;
	int keep_fds[2];      /* 0 for none */
	int output_limit_mib; /* 0 for CHILD_OUTPUT_LIMIT_MIB */
	bool leads;           /* when it has ended, the others are not waited for */
	bool is_launcher; /* gets SIGTERM and a moment first, to end what it has started elsewhere
			   */
	bool takes_requests; /* it reads from `out_fd` what child_tell sends */
	int64_t grace_ms;    /* how long it may take to die, if that is more than a moment */

	enum child_end end;
	int exit_status;
	struct error why; /* for every end but CHILD_EXITED */
	pid_t pid;

	int fd;
	bool running;
	bool killed;
	size_t received;
	struct lines lines;
	struct deadline asked; /* when it was started, or last told something */
	struct child *next;
};

/* Run the children side by side until all have ended or the deadline has passed. Whatever is left
 * of their process groups is killed. */
void children_run(struct child *children, size_t count, struct deadline deadline);

/* The steps of children_run, for children that outlast one wait. A child must stay in its place
 * for as long as it is `running`, and its output is taken in during every wait, whoever's it is. */
void child_start(struct child *child);
void children_finish(struct child *children, size_t count, struct deadline deadline);

/* Wait until `is_done` or the deadline. Returns false if the watch has called the wait off. */
bool children_attend(bool (*is_done)(void *context), void *context, struct deadline deadline);

/* Kill it, if it is running, for giving no answer. children_reap must follow. */
void child_kill(struct child *child);

/* Wait a moment for the children that were killed, and take the rest of them for stuck. */
void children_reap(void);

/* Send a few bytes, or the end of its input, to a child that takes requests. */
void child_tell(struct child *child, const void *request, size_t size);
void child_hang_up(const struct child *child);

/* From now on, ask `keep_going` a few times a second while children run; false is taken like the
 * deadline. NULL ends that. It is the process's own, as are the signals that it looks for. */
void children_watch(bool (*keep_going)(void));
