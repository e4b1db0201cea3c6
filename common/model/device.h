/* What a finding is about. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/pci_address.h"
#include "model/codec.h"
#include "model/fact.h"

#define DEVICE_NAME_SIZE 72
#define MODEL_SIZE 96
#define PART_ID_SIZE 48
#define SERIAL_SIZE 32
#define SLOT_SIZE 64

enum device_kind {
	DEVICE_NODE, /* no device in particular */
	DEVICE_GPU,
	DEVICE_NIC,
	DEVICE_SWITCH, /* a PCIe switch or bridge */
	DEVICE_NVSWITCH,
	DEVICE_INTERFACE, /* Ethernet */
	DEVICE_PCI,       /* some other PCI function */
	DEVICE_HOST, /* a part that goes by its name: a DIMM, a disk, a mount, a site's script */
};

extern const char *const device_kind_names[];

struct device {
	enum device_kind kind;
	struct pci_address pci;      /* the place */
	int64_t port;                /* of a NIC; 0 for the NIC as a whole */
	char name[DEVICE_NAME_SIZE]; /* for people: "gpu3", "mlx5_3", "mlx4_0:2" */
	char part[PART_ID_SIZE];     /* the UUID or GUID, where known */

	/* For the repair ticket, where known. */
	char serial[SERIAL_SIZE];
	char slot[SLOT_SIZE];
	struct fact module;
};

/* The rows of a field table for a `struct device` member. */
#define DEVICE_FIELDS(record, member)                                            \
	NAMED_FIELD(record, member.kind, "kind", FIELD_ENUM, device_kind_names), \
		FIELD(record, member.name, "device", FIELD_TEXT),                \
		FIELD(record, member.pci, "pci", FIELD_PCI),                     \
		FIELD(record, member.port, "port", FIELD_INTEGER),               \
		FIELD(record, member.part, "part", FIELD_TEXT), LABEL_FIELDS(record, member)

#define LABEL_FIELDS(record, member)                            \
	FIELD(record, member.serial, "serial", FIELD_TEXT),     \
		FIELD(record, member.slot, "slot", FIELD_TEXT), \
		FIELD(record, member.module, "module", FIELD_FACT)

/* Whether both are in the same place. Names shift when a device leaves, so they decide only for
 * devices without a PCI address. */
bool device_same_place(const struct device *a, const struct device *b);

/* Whether both parts are known, and are (or are not) the same part. */
bool device_same_part(const struct device *a, const struct device *b);
bool device_other_part(const struct device *a, const struct device *b);

/* Take from an earlier record of the same place the labels that `device` lacks. */
void device_recall_labels(struct device *device, const struct device *earlier);

struct device host_device(const char *name);
