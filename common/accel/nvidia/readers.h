/* The readers of NVIDIA's GPUs. Private to this folder. */
#pragma once

#include "accel/nvidia/cuda.h"
#include "accel/ops.h"
#include "read/readers.h"

#define NVML_READER "nvml"

struct reader nvidia_procfs_reader(void);

/* Sets host.fabric_manager and host.imex. */
bool nvidia_services_are_due(const struct source *source);
struct reader nvidia_services_reader(void);

/* Names one GPU's NVML reader, and handles its failures. It is run by nvml_session.h. */
struct reader nvml_gpu_reader(struct pci_address gpu);

/* Where neither sysfs nor procfs shows a GPU, all that NVML lists. Like a session, it sets
 * host.nvml_missing if the library cannot be loaded. */
struct reader nvml_all_reader(void);

/* The `sample` of struct accel_ops. */
struct gpu_sample nvml_sample(const struct source *source, const struct gpu *gpu);

/* The GPUs in scope from `nvidia-smi -q`: the tool itself, or its output in a snapshot.
 * Returns false if there is neither. */
bool read_smi(const struct source *source, struct deadline deadline);
