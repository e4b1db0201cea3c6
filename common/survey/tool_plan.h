/* Which tools a survey of the whole node runs, and when. Private to survey/. */
#pragma once

#include "read/reader.h"

/* Those whose facts a check uses and no direct reader gave. The first reading adds the entries
 * that were asked for by name, as a NULL-terminated "NAME" or "NAME.ARGUMENT". */
void plan_read_condition(const struct source *source, const char *const *asked,
			 struct deadline deadline);

/* The site's scripts; and the versions, from the cache unless the node has rebooted. */
void plan_read_extras(const struct source *source, bool may_write_cache, struct deadline deadline);

/* For a snapshot: run every other read-only entry that applies. Notes the tools that are absent. */
void plan_save_the_rest(const struct source *source, struct deadline deadline);
