/* What can be asked only of GPUs whose maker `runs_cuda`. */
#pragma once

#include "read/reader.h"

/* Sets each GPU's `cuda_ordinal`. */
struct reader cuda_reader(void);

/* Sets `named_instances` of the GPUs that these MIG instances, separated by commas, are parts of.
 */
void read_instances(const struct source *source, const char *uuids, struct deadline deadline);
