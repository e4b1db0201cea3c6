/* The state directory. An empty `folder` stands for a node that keeps nothing. */
#pragma once

#include "state/state.h"

/* Load the state without the lock; the file is always whole. With no file the state is empty,
 * and so it is after a failure; err->code is then EBADMSG if the file is corrupt. Call state_free
 * whatever the result. */
int store_read(const char *folder, struct state *state, struct error *err);

/* Change the state under the lock: load it, call `change`, and save it if it changed.
 * `change` must not read hardware or call Slurm. A corrupt file is set aside and logged.
 *
 * `change` runs whatever goes wrong, on as much state as could be read, because a full disk is no
 * reason to overlook a fault. -1 then means that the change was not saved. A file in a later
 * format is left untouched. err->code is EWOULDBLOCK if the lock stayed busy. Call state_free
 * whatever the result. */
int store_update(const char *folder, struct state *state,
		 void (*change)(struct state *state, void *context), void *context,
		 struct error *err);

/* For a run that otherwise changes nothing. Best effort, as it may not be root's. */
void store_add_stuck(const char *folder, const struct stuck_readers *stuck);

/* Add the facts of a cache in the same folder, if it was written under an equal `key`. */
bool store_read_facts(const char *folder, const char *name, const json_t *key, struct facts *facts);

/* Best effort, with no wait for the lock: a cache that was not written is worked out again. */
void store_write_facts(const char *folder, const char *name, json_t *key,
		       const struct facts *facts);

/* Replace a file that all may read. */
int store_write_text(const char *folder, const char *name, const char *text, struct error *err);
