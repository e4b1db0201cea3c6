/* The node's own file systems and NVMe drives. */
#pragma once

#include "model/finding.h"
#include "model/tallies.h"

/* A file system on one of the node's block devices, however often it is mounted. */
struct filesystem {
	char name[DEVICE_NAME_SIZE]; /* its first mount point */
	char type[16];
	char device[32]; /* as the kernel names it: "nvme0n1p2", "dm-0" */
	bool disk_gone;
	struct fact shut_down;
	bool forced_read_only; /* by the kernel, after an error */
	struct fact errors;    /* that ext4 has recorded since the last fsck */
};

/* The critical warnings of the SMART log. */
enum nvme_warning {
	NVME_SPARE_LOW = 1,
	NVME_TEMPERATURE = 2,
	NVME_UNRELIABLE = 4,
	NVME_READ_ONLY = 8,
	NVME_BACKUP_FAILED = 16,
};

/* A controller on the PCI bus. */
struct nvme {
	char name[DEVICE_NAME_SIZE];
	struct pci_address pci;
	char serial[SERIAL_SIZE];
	char state[24]; /* sysfs's word */
	struct fact warnings;
	struct fact used_percent; /* of its rated endurance */
	struct tallies counters;
	char trouble[MESSAGE_SIZE / 2]; /* why `warnings` is unreadable */
};

struct disks {
	struct fact filesystems_listed;
	char filesystems_trouble[MESSAGE_SIZE / 2];
	struct fact controllers_listed;
	struct {
		LIST_OF(struct filesystem);
	} filesystems;
	struct {
		LIST_OF(struct nvme);
	} controllers;
};

void disks_free(struct disks *disks);

/* Each returns the record, new or not, or NULL past MOST_DEVICES. */
struct filesystem *disks_add_filesystem(struct disks *disks, const char *device);
struct nvme *disks_add_nvme(struct disks *disks, const char *name);

struct device nvme_device(const struct nvme *nvme);

/* The controllers on the PCI bus that the kernel has not given up. */
struct fact disks_count_nvme(const struct disks *disks);

/* Their part of the facts' JSON form. */
void disks_encode(json_t *document, const struct disks *disks);
int disks_merge(struct disks *disks, const json_t *document, struct error *err);
