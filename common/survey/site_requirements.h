/* Reading what the config requires of the host: paths, services, processes, modules, the clock. */
#pragma once

#include "read/reader.h"

/* The required paths, and on a real machine the usual ones. Apart from the rest, so that a hung
 * device cannot make a mount look dead for want of time. A second call reads them anew. */
void requirements_read_paths(const struct source *source, struct deadline deadline);

/* Add the readers of the processes, the modules and the clock. */
void requirements_add_readers(struct readers *readers, const struct source *source);

/* Ask systemd for the state of each required unit. */
void requirements_read_services(const struct source *source, struct deadline deadline);
