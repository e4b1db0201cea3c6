/* Descendants that have left their parent's process group, and so outlive its end. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/list.h"

struct pids {
	LIST_OF(pid_t);
};

/* From now on they become our children. Returns the children that we have already. */
struct pids orphans_adopt(void);

/* Kill every child but those, which are freed, and stop adopting. */
void orphans_end(struct pids *spared);

/* Likewise, but they get `ms` more to die. Returns those that have not, for the caller to free. */
struct pids orphans_end_within(struct pids *spared, int64_t ms);
