/* A drain of ours that the state knows nothing of. Private to enforce/. */
#pragma once

#include "enforce/remember.h"

/* Whether the device in the node's reason passes, and the remedy in it has happened. */
bool lost_state_fault_is_over(const struct state *state, const struct observation *seen);
