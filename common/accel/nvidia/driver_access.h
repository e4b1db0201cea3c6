/* What a driver's library may touch. NVML and CUDA open every GPU that they can when they start, so
 * a GPU that is not to be read must be kept from them. */
#pragma once

#include "read/source.h"

/* In a child, before it loads a library: hide the device files of all other GPUs from this process,
 * and bound what the library allocates. Returns whether any is now hidden. `wanted` may be NULL to
 * hide none. Errors are noted in `part`. */
bool driver_confine(const struct source *source, const struct pci_set *wanted, struct facts *part);

/* A GPU in confidential mode can be started once for each reset, and stops at its last close. So
 * in a confidential virtual machine that start is left to nvidia-persistenced. */
bool driver_awaits_persistenced(const struct source *source, const struct gpu *gpu);
bool driver_any_awaits_persistenced(const struct source *source);
