/* The public JSON of test runs. */
#pragma once

#include "model/benchmarks.h"

/* Append every run to the document's "runs". */
void benchmarks_add_to_json(json_t *document, const struct benchmarks *benchmarks);
