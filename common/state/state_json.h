/* The stored form of the state. A change that an older release would misread raises the version,
 * and state_from_json goes on reading every earlier one. */
#pragma once

#include "state/state.h"

#define STATE_VERSION 2

json_t *state_to_json(const struct state *state);

/* Fill a zeroed state. err->code is ENOTSUP for a later version. */
int state_from_json(struct state *state, const json_t *document, struct error *err);
