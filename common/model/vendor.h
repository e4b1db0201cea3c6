/* What differs between the makers of GPUs, as data. What needs code is in accel/. No maker is the
 * default. */
#pragma once

#include "model/pcie.h"

enum vendor_id { VENDOR_NVIDIA, VENDOR_AMD, VENDOR_INTEL, VENDOR_HABANA, VENDOR_COUNT };

struct vendor {
	const char *name;             /* in JSON, and in the catalogue's "needs" */
	const char *drivers;          /* its kernel modules, separated by spaces */
	const char *device_file;      /* a GPU's, without its minor */
	const char *autodetect;       /* the value of gres.conf's AutoDetect that finds its GPUs */
	const char *gres_advice;      /* lines of gres.conf that leave no doubt of the order */
	const char *visible_variable; /* chooses a program's GPUs; NULL if no probe can load them */

	unsigned int pci_vendor;
	struct pci_range gpus[4];      /* the ids of those that we can judge */
	struct pci_range card_bridges; /* the ids of PCIe switches that are parts of its cards */

	bool visible_by_uuid; /* `visible_variable` holds UUIDs; otherwise KFD's numbers */
	bool has_library;     /* through which all its GPUs are read; see host.driver_fault */
	bool runs_cuda;
	bool retires_pages_live;      /* without a reset, up to a limit of the driver's own */
	bool partitions_as_functions; /* its tools list a GPU's partitions under further functions
				       */
	bool detection_order_varies;  /* Slurm detects by address or by file, with the release */
	bool has_integrated_graphics; /* so the class VGA does not show a device to be a card */
	bool tiles_may_count;         /* a site's Gres= may count each half of a GPU */
	bool has_pstates;       /* which show whether a busy GPU has raised its link's speed */
	bool keeps_link_speed;  /* when it is idle */
	bool has_internal_link; /* its own link leads only to its card's bridge, and says nothing */
};

/* By enum vendor_id, and NULL-terminated. */
extern const char *const vendor_names[];

/* `id` is an enum vendor_id. Without one the row has no name, no files and no capability. */
const struct vendor *vendor_of(struct fact id);

/* The enum vendor_id of the maker with this PCI vendor id, or absent. */
struct fact vendor_with_pci_id(unsigned int pci_vendor);

/* The enum vendor_id of a GPU with these ids; absent for any other device, and for one that may be
 * a processor's own graphics. */
struct fact vendor_of_gpu(struct pci_identity identity);

/* Whether a PCIe switch with these ids is a part of a GPU's card. */
bool vendor_has_card_bridge(struct pci_identity identity);

/* For the state of a release that knew two makers. */
struct fact vendor_from_amd_flag(bool is_amd);
