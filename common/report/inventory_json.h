/* The report's "inventory": what the node has, beside its GPUs. */
#pragma once

#include "model/facts.h"

json_t *inventory_to_json(const struct facts *facts);

/* A record as a public object, in which a value that is not known is left out, whatever the cause.
 */
json_t *public_object(const struct field *fields, const void *record);
