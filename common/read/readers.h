/* Every way of turning the machine into facts. */
#pragma once

#include "read/reader.h"

/* The boot id, machine, uptime and taint, which cannot block. */
void read_host(const struct sysroot *root, struct host *host);

/* The processors and memory, which cannot either. */
void read_host_resources(const struct sysroot *root, struct host *host);

/* Drivers give the host's pids, which a container or hidepid does not show. */
bool sees_all_processes(const struct sysroot *root);

/* How many of these pids no longer exist; absent where that cannot be seen. */
struct fact count_ended_processes(const struct sysroot *root, const struct tallies *processes);

/* Which devices there are. */
struct reader pci_bus_reader(void);
struct reader nvidia_procfs_reader(void);
struct reader rdma_devices_reader(void);

/* The kernel's records from the state's cursor on. */
struct reader kmsg_reader(void);

/* The number that the kernel's next record will have. The latest records are appended to the array
 * `tail`, unless that is NULL. */
struct fact read_log_end(const struct sysroot *root, json_t *tail);

/* What stays as it is for a boot: labels, versions, and each GPU's NUMA node and nearest NICs. */
struct reader labels_reader(void);
struct reader software_reader(void);
struct reader topology_reader(void);

/* The condition of the devices that are in scope. */
struct reader pci_links_reader(void);
struct reader rdma_ports_reader(void);
struct reader amdgpu_reader(struct pci_address gpu);

struct reader ethernet_reader(void);
struct reader edac_reader(void);
struct reader mount_reader(const char *path);
struct reader cuda_reader(void);

/* The disks and the chassis. `name` is a controller's, like "nvme0". */
struct reader filesystems_reader(void);
struct reader nvme_reader(const char *name);

/* The BMC's event log from the state's cursor on. By `end`, which must last until the reader has
 * started, it sends what it has. */
struct reader sel_reader(const struct deadline *end);

/* The `missed` of a reader of one GPU. */
void gpu_reader_missed(const struct reader *reader, const struct reader_trouble *trouble);

#define NVML_READER "nvml"

/* The name and the misses of one GPU's readings through NVML. It is run by read/nvml_session.h. */
struct reader nvml_gpu_reader(struct pci_address gpu);

/* Where neither sysfs nor procfs shows a GPU, all that NVML lists. Like a session, it sets
 * host.nvml_missing if the library cannot be loaded. */
struct reader nvml_all_reader(void);

/* Sets `named_instances` of the GPUs that these MIG instances, separated by commas, are parts of.
 */
void read_instances(const struct source *source, const char *uuids, struct deadline deadline);

/* Whose the processes are, on each GPU for which that is due. */
bool holders_are_due(const struct source *source, const struct gpu *gpu);
struct reader holders_reader(void);

/* Runs a context, a memory pattern and a kernel on the GPU, and sets its `cuda_result`. */
struct reader cuda_test_reader(struct pci_address gpu);

/* That test, and then its `upload_mb_s`, and the PCIe links as they are under that load. */
struct reader cuda_probe_reader(struct pci_address gpu);

#define SMI_QUERY_ENTRY "nvidia_smi_q"

/* The GPUs in scope from `nvidia-smi -q`: the tool itself, or its output in a snapshot.
 * Returns false if there is neither. */
bool read_smi(const struct source *source, struct deadline deadline);
