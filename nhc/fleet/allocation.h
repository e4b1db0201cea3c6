/* The nodes of a fleet sweep, with no other job on them. */
#pragma once

#include "fleet.h"

/* Use the allocation that we run in; or get one, under `name`, of the members that are idle. Sets
 * fleet->job, and marks its nodes as wanted. */
int allocation_get(struct fleet *fleet, const char *name, struct error *err);

/* Fails if another job has come to any node that is wanted, or ours has gone. */
int allocation_confirm(const struct fleet *fleet, struct error *err);
