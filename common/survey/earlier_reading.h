/* A second reading that fails or times out must not erase what the first one showed. Private to
 * survey/. */
#pragma once

#include "read/source.h"

/* What a second reading is about to replace. The caller frees it. */
struct facts earlier_reading_copy(const struct facts *facts);

/* Put back into source->facts whatever the second reading did not get. */
void earlier_reading_restore(const struct source *source, const struct facts *earlier);
