/* One AMD GPU, from sysfs. */
#pragma once

#include "read/source.h"

/* The `read_gpu` of struct accel_ops. */
void amdgpu_read(const struct source *source, const struct gpu *known, struct gpu *gpu,
		 struct facts *part);
