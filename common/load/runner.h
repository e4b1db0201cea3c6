/* The one way to start a load: none starts beside one that is stuck, and one that gets stuck is
 * recorded. */
#pragma once

#include "base/child.h"
#include "read/source.h"

/* A driver can take seconds to tear down a killed process that held much memory. */
#define LOAD_GRACE_MS 10000

/* Run the children side by side. `gpus` is NULL, or has for each child the one GPU that it loads.
 * A child that may not start ends as CHILD_FAILED, with no pid. */
void loads_run(const struct source *source, struct child *children, const struct pci_address *gpus,
	       size_t count, struct deadline deadline);

/* Run a site's program, and end all that it has started. It gets SIGTERM and a moment first, as
 * only it can stop what a daemon does for it. Ends any children_watch. */
void load_run_script(const struct source *source, struct child *child, struct deadline deadline);

/* Whether a load that this process started has survived SIGKILL. */
bool loads_are_stuck(void);

/* For a child that did not exit. A crash says nothing of the hardware, and neither does a hang
 * before the load was `under_way`. */
struct measurement load_cut_short(const struct child *child, bool under_way);
