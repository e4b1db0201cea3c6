/* One AMD GPU, from sysfs. */
#pragma once

#include "model/load.h"
#include "read/source.h"

/* The `read_gpu` of struct accel_ops. */
void amdgpu_read(const struct source *source, const struct gpu *known, struct gpu *gpu,
		 struct facts *part);

/* Its `sample`. */
struct gpu_sample amdgpu_sample(const struct source *source, const struct gpu *gpu);
