/* Which devices the node has or should have, and where they sit. Private to survey/. */
#pragma once

#include "read/reader.h"

/* Read the host and the kernel's log, and list the devices, with the expected ones that are
 * missing. Without `wants_devices` they are listed only if a log record needs a name.
 * Returns whether the state was of another machine. */
bool discover_node(const struct source *source, bool wants_devices, struct deadline deadline);

/* Label the devices and place the GPUs: from the cache, unless the node has rebooted or its devices
 * have changed. */
void discover_topology(const struct source *source, bool may_write_cache, struct deadline deadline);
