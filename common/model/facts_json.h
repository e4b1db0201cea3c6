/* The JSON form of facts. A document may hold any part of them, so a reader can send one device
 * at a time. */
#pragma once

#include "model/facts.h"

json_t *facts_to_json(const struct facts *facts);

/* Lay `document` over `facts`: devices are matched or added, and keys that it lacks stay. */
int facts_merge_json(struct facts *facts, const json_t *document, struct error *err);

/* Take from `more` only what the first lacks. */
void facts_fill(struct facts *facts, const struct facts *more);

/* Lay what `told` has over the record of its device. Returns NULL past MOST_DEVICES. */
struct gpu *facts_tell_gpu(struct facts *facts, const struct gpu *told);
void facts_tell_port(struct facts *facts, const struct port *told);

/* Take from `earlier` each fact of a GPU's health that its new reading lacks. NVML calls some
 * fields "not supported" when the driver times out, so an absent one counts too. */
void facts_keep_health(struct gpu *gpu, const struct gpu *earlier);
