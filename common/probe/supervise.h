/* Running intrusive work so that it is cleaned up after however it ends. The work runs in a child
 * with a session of its own. If either process is killed, even by SIGKILL, the other cleans up. */
#pragma once

#include <stdbool.h>

/* `work` must clean up after itself, also when it has been told to stop; `clean_up`, which may be
 * NULL, runs only if it was killed. Returns the work's exit status, in both processes. */
int supervise(int (*work)(void *context), void (*clean_up)(void *context), void *context);

/* In the work: whether a signal has told it to stop, or its supervisor has died. */
bool told_to_stop(void);

/* Returns true in a new process that has left our session and our output behind. */
bool detach(void);
