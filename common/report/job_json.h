/* The public JSON of `gpu-nhc job`. Each item of its lists names its node, so that the lists of
 * several nodes can be joined. */
#pragma once

#include "state/job_record.h"

/* The keys of those lists, NULL-terminated. */
extern const char *const job_json_lists[];

/* Append one node's items. `live` is what has just been read of a running job, or empty. */
void job_json_add(json_t *document, const struct job_record *record, const struct facts *live);

/* `node` is NULL for a note that is not about one. */
void job_json_add_note(json_t *document, const char *node, const char *text);
