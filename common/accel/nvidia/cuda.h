/* What can be asked only of GPUs whose maker `runs_cuda`. */
#pragma once

#include "read/reader.h"

/* Sets each GPU's `cuda_ordinal`. */
struct reader cuda_reader(void);

/* Runs a context, a memory pattern and a kernel on the GPU, and sets its `cuda_result`. */
struct reader cuda_test_reader(struct pci_address gpu);

/* That test, and then its `upload_mb_s`, and the PCIe links as they are under that load. */
struct reader cuda_probe_reader(struct pci_address gpu);

/* Sets `named_instances` of the GPUs that these MIG instances, separated by commas, are parts of.
 */
void read_instances(const struct source *source, const char *uuids, struct deadline deadline);
