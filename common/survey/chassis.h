/* The disks and the BMC, which are read beside the rest of a survey of the whole node. They have a
 * short deadline of their own, so that a slow one takes no time from the GPUs. */
#pragma once

#include "read/reader.h"

struct chassis_reading {
	struct readers readers;
	struct deadline deadline;
};

void chassis_start(struct chassis_reading *reading, const struct source *source,
		   struct deadline latest);
void chassis_finish(struct chassis_reading *reading);
