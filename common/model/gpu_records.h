/* Tools name a GPU in different ways: by address, by UUID, or by a number of their own. */
#pragma once

#include "model/facts.h"

/* Join the records that turn out to be of one GPU, whatever order they came in. */
void gpu_records_join(struct facts *facts);

/* Give each record of `told` the address of its GPU in `known`, and drop those that have none. */
void gpu_records_match(struct facts *told, const struct facts *known);
