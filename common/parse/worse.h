/* One text may hold two readings of what looks like one GPU: before and after, or from two hosts
 * that it does not name. The worse one is kept. */
#pragma once

#include "model/gpu.h"

/* Of two readings of the fact at `offset` in a struct gpu. The later one, if neither is worse. */
struct fact worse_reading(size_t offset, struct fact earlier, struct fact later);

/* Give `later` each reading of `earlier` that is worse than its own. */
void worse_keep(struct gpu *later, const struct gpu *earlier);
