/* Every way of turning the machine into facts. */
#pragma once

#include "read/reader.h"

/* The boot id, uptime and taint, which cannot block. */
void read_host(const struct sysroot *root, struct host *host);

/* Which devices there are. */
struct reader pci_bus_reader(void);
struct reader nvidia_procfs_reader(void);
struct reader rdma_devices_reader(void);

/* The kernel's records from the state's cursor on. */
struct reader kmsg_reader(void);

/* Each GPU's NUMA node and nearest NICs. */
struct reader topology_reader(void);

/* The condition of the devices that are in scope. */
struct reader pci_links_reader(void);
struct reader rdma_ports_reader(void);

/* One GPU through NVML; or, where neither sysfs nor procfs shows any, all that NVML lists. Either
 * sets host.nvml_missing if the library cannot be loaded. */
struct reader nvml_gpu_reader(struct pci_address gpu);
struct reader nvml_all_reader(void);

/* The GPUs in scope from `nvidia-smi -q`: the tool itself, or its output in a snapshot.
 * Returns false if there is neither. */
bool read_smi(const struct source *source, struct deadline deadline);
