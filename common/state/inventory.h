/* The best that the node has been seen to have. Without a config it is the expectation, so it
 * only grows: nothing but an admin's word lowers it. */
#pragma once

#include "model/facts.h"

struct known_device {
	/* A GPU, a port or interface that has been up, the lower end of a PCIe link, the host's
	 * "cpu" or "memory", or a required mount. */
	struct device device;
	bool link;
	bool was_read;   /* a GPU's driver has answered for it */
	bool own_memory; /* `amount` leaves out the NUMA nodes without CPUs, which the host has */
	struct fact vendor; /* enum vendor_id, of a GPU */
	struct fact minor;
	struct fact nvlinks;
	struct pci_set nics;
	struct pci_set route;
	struct fact xgmi_links;
	struct fact xgmi_peers;
	struct fact mtu;
	struct fact amount; /* CPUs, KiB, a bond's members that are up, or 1 for a writable mount */
	struct fact smt;    /* as it was when the CPUs were counted */
	struct fact rate_mbps;
	struct fact width;
	struct fact speed_mts;
};

struct inventory {
	LIST_OF(struct known_device);
};

const struct known_device *inventory_find(const struct inventory *inventory,
					  const struct device *device);
const struct known_device *inventory_find_link(const struct inventory *inventory,
					       struct pci_address pci);

/* How much memory beside the CPUs is expected. Absent for a figure of an earlier release that may
 * include a GPU's. */
struct fact inventory_memory(const struct inventory *inventory, const struct host *host);

/* How many devices of a kind are expected. */
size_t inventory_count(const struct inventory *inventory, enum device_kind kind);

/* Follow devices to their new addresses after the bus was renumbered or a card was moved, which
 * is no fault as long as as many devices are there as before. */
void inventory_follow_moves(struct inventory *inventory, const struct facts *facts);

/* Whether the part in `device` is present, in any place. */
bool inventory_sees_part(const struct facts *facts, const struct device *device);

/* Whether several parts are known, and others have taken the place of all of them. */
bool inventory_is_all_replaced(const struct inventory *inventory, const struct facts *facts);

/* Add the expected GPUs and ports that `facts` lack, marked as missing. */
void inventory_add_missing(const struct inventory *inventory, struct facts *facts);

/* Stop expecting the device with this name or PCI address. Returns its entry's device, or one of
 * kind DEVICE_NODE if there is none. */
struct device inventory_forget(struct inventory *inventory, const char *name);

void inventory_learn(struct inventory *inventory, const struct facts *facts);
