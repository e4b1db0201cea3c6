#include "model/device.h"

#include <string.h>

#include "base/text.h"

const char *const device_kind_names[] = { "node",      "gpu", "nic",  "switch", "nvswitch",
					  "interface", "pci", "host", NULL };

bool device_same_place(const struct device *a, const struct device *b)
{
	if (a->kind != b->kind || a->port != b->port)
		return false;
	if (a->pci.known || b->pci.known)
		return pci_same(a->pci, b->pci);
	return strcmp(a->name, b->name) == 0;
}

bool device_same_part(const struct device *a, const struct device *b)
{
	return a->kind == b->kind && a->port == b->port && a->part[0] &&
	       strcmp(a->part, b->part) == 0;
}

bool device_other_part(const struct device *a, const struct device *b)
{
	return a->part[0] && b->part[0] && strcmp(a->part, b->part) != 0;
}

void device_recall_labels(struct device *device, const struct device *earlier)
{
	if (!device->serial[0] && !device_other_part(device, earlier))
		TEXT_COPY(device->serial, earlier->serial);
	if (!device->slot[0])
		TEXT_COPY(device->slot, earlier->slot);
	device->module = fact_or(device->module, earlier->module);
}

struct device host_device(const char *name)
{
	struct device device = { .kind = DEVICE_HOST };

	TEXT_COPY(device.name, name);
	return device;
}
