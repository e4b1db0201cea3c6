/* PCI addresses, compared as numbers. The domain counts: some nodes' GPUs differ in nothing else.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pci_address {
	uint32_t domain;
	uint8_t bus;
	uint8_t device;
	uint8_t function;
	bool known; /* false in a zeroed address */
};

struct pci_text {
	char text[20];
};

#define PCI_SET_CAPACITY 64

struct pci_set {
	size_t count;
	struct pci_address members[PCI_SET_CAPACITY];
};

/* Parse the address that `text` starts with, as sysfs ("0000:9b:00.0"), NVML
 * ("00000000:9B:00.0") or an Xid line ("0000:9b:00", function 0) spells it.
 * Returns what follows the address, or NULL and leaves `address` alone. */
const char *pci_parse_prefix(const char *text, struct pci_address *address);

/* Like pci_parse_prefix, for a string that holds nothing else. */
bool pci_parse(const char *text, struct pci_address *address);

/* The sysfs spelling; empty for an unknown address. */
struct pci_text pci_format(struct pci_address address);

int pci_compare(struct pci_address a, struct pci_address b);

/* Whether both are known and equal. */
bool pci_same(struct pci_address a, struct pci_address b);

bool pci_set_has(const struct pci_set *set, struct pci_address address);

/* Add a known address once. Returns false if the set is full. */
bool pci_set_add(struct pci_set *set, struct pci_address address);

/* Keeps the order of the rest. */
void pci_set_remove(struct pci_set *set, struct pci_address address);
