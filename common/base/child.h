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
	int keep_fds[2];  /* 0 for none */
	bool leads;       /* when it has ended, the others are not waited for */
	bool is_launcher; /* gets SIGTERM and a moment first, to end what it has started elsewhere
			   */

	enum child_end end;
	int exit_status;
	struct error why; /* for every end but CHILD_EXITED */
	pid_t pid;

	int fd;
	bool running;
	bool killed;
	size_t received;
	struct lines lines;
};

/* Run the children side by side until all have ended or the deadline has passed. Whatever is left
 * of their process groups is killed. */
void children_run(struct child *children, size_t count, struct deadline deadline);

/* From now on, ask `keep_going` a few times a second while children run; false is taken like the
 * deadline. NULL ends that. It is the process's own, as are the signals that it looks for. */
void children_watch(bool (*keep_going)(void));
