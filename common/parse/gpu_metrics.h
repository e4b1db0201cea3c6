/* amdgpu's binary gpu_metrics file, whose layout changes with each revision. */
#pragma once

#include "model/gpu.h"

/* Take the throttling and the XGMI links from it. Returns false for a revision that is not known
 * to have either, which sets nothing. */
bool gpu_metrics_parse(const unsigned char *bytes, size_t size, struct gpu_health *health);
