#include "read/pci_sysfs.h"

#include <string.h>

#define MOST_BRIDGES 32

struct pci_set pci_sysfs_route(const struct sysroot *root, struct pci_address pci)
{
	struct pci_set route = { .count = 0 };
	char path[PATH_MAX];
	char *rest = path;

	if (!pci.known || sysroot_read_link(root, path, PCI_DEVICE, pci_format(pci).text) < 0)
		return route;
	/* Anything but an address, such as a nested host bridge, starts the route anew. */
	for (const char *name; (name = strsep(&rest, "/")) && rest;)
		route.count =
			route.count < MOST_BRIDGES && pci_parse(name, &route.members[route.count])
				? route.count + 1
				: 0;
	return route;
}

bool pci_sysfs_id(const struct sysroot *root, struct pci_address pci, const char *file,
		  unsigned int *id)
{
	char text[16];
	const int got = sysroot_read(root, text, sizeof(text), PCI_DEVICE "/%s",
				     pci_format(pci).text, file);

	*id = (unsigned int)strtoul(text, NULL, 16);
	return got >= 0;
}

struct pci_address pci_sysfs_owner(const struct sysroot *root, const char *class, const char *name)
{
	struct pci_address pci = { 0 };
	char target[PATH_MAX];

	if (sysroot_read_link(root, target, "%s/%s/device", class, name) == 0)
		pci_parse(basename(target), &pci);
	return pci;
}
