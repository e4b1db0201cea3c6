/* The report's "inventory": what the node has, beside its GPUs. */
#pragma once

#include "model/facts.h"

json_t *inventory_to_json(const struct facts *facts);
