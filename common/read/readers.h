/* Turning the machine into facts, but for its GPUs (accel/) and its fabric (nic/). */
#pragma once

#include "read/reader.h"

/* The boot id, machine, uptime and taint, which cannot block. */
void read_host(const struct sysroot *root, struct host *host);

/* The processors, the memory and the load, which cannot either. */
void read_host_resources(const struct sysroot *root, struct host *host);

/* Go through the processes until `is_last` says so, and return whether it did. The list of
 * processes never goes into a snapshot. */
struct fact find_process(const struct sysroot *root,
			 bool (*is_last)(void *context, const char *pid), void *context);

/* Drivers give the host's pids, which a container or hidepid does not show. */
bool sees_all_processes(const struct sysroot *root);

/* How many of these pids no longer exist; absent where that cannot be seen. */
struct fact count_ended_processes(const struct sysroot *root, const struct tallies *processes);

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

struct reader ethernet_reader(void);
struct reader edac_reader(void);
struct reader mount_reader(const char *path);

/* The processes and modules that the config requires, and the clock. */
struct reader running_reader(void);
struct reader clock_reader(void);

/* The disks and the chassis. `name` is a controller's, like "nvme0". */
struct reader filesystems_reader(void);
struct reader nvme_reader(const char *name);

/* The BMC's event log from the state's cursor on. By `end`, which must last until the reader has
 * started, it sends what it has. */
struct reader sel_reader(const struct deadline *end);
