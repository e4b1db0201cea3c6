#include "read/pci_sysfs.h"

#include <string.h>

#include "base/text.h"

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

/* For the moment between its arrival and the synthetic interface's taking it on. */
static bool is_ethernet_vf_on_vmbus(const struct sysroot *root, struct pci_address pci)
{
	static const char connectx_vfs[] = "1004 1014 1016 1018 101a 101c 101e";
	char path[PATH_MAX];
	unsigned int class = 0;
	unsigned int device = 0;

	if (sysroot_read_link(root, path, PCI_DEVICE, pci_format(pci).text) < 0 ||
	    !(strstr(path, "/VMBUS:") || strstr(path, "/MSFT1000:")) ||
	    !pci_sysfs_id(root, pci, "class", &class) ||
	    !pci_sysfs_id(root, pci, "device", &device))
		return false;
	TEXT_FORMAT(path, "%04x", device);
	return class >> 8 == PCI_CLASS_ETHERNET && text_has_word(connectx_vfs, " ", path);
}

/* A bond or a bridge is no device, and the synthetic interface is one. */
bool pci_sysfs_is_accelerated_vf(const struct sysroot *root, struct pci_address pci)
{
	struct file_names names = { 0 };
	bool found = false;

	if (!pci.known)
		return false;
	sysroot_list(root, &names, PCI_DEVICE "/net", pci_format(pci).text);
	LIST_EACH (name, &names)
		found |= sysroot_has(root, PCI_DEVICE "/net/%s/master/device", pci_format(pci).text,
				     name->text);
	LIST_FREE(&names);
	return found || is_ethernet_vf_on_vmbus(root, pci);
}

bool pci_sysfs_is_at_or_below(const struct sysroot *root, struct pci_address pci,
			      struct pci_address port)
{
	const struct pci_set route = pci_sysfs_route(root, pci);

	return pci_same(pci, port) || pci_set_has(&route, port);
}

bool pci_sysfs_may_carry_jobs(const struct sysroot *root, struct pci_address pci)
{
	unsigned int class = 0;

	if (!pci_sysfs_id(root, pci, "class", &class))
		return true;
	class >>= 8;
	return pci_class_is_network(class) || class == PCI_CLASS_OTHER_BRIDGE ||
	       (pci_class_may_compute(class) && class != PCI_CLASS_VGA);
}
