/* calm.json: a few bytes that say that the state holds nothing against any job, so that the prolog
 * of a job without GPUs need not parse it. It is a cache, and holds only for one state file. */
#pragma once

#include "state/state.h"

/* Under the lock: the first before the state is replaced, and the second after. */
void calm_withdraw(const char *folder);
void calm_declare(const char *folder, const struct state *state);

/* If the node is calm, fill in the boot, the machine and the log's cursor of an empty state. */
bool calm_read(const char *folder, struct state *state);
