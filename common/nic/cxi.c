/* HPE's Slingshot NICs, which are no RDMA devices to the kernel. The state of their links shows in
 * their Ethernet interfaces. */
#include "base/text.h"
#include "nic/ops.h"
#include "read/pci_sysfs.h"

#define CLASS "sys/class/cxi"

static void list(const struct source *source, struct facts *part)
{
	const struct sysroot *root = source->root;
	struct file_names names = { 0 };

	sysroot_list(root, &names, CLASS);
	LIST_EACH (name, &names) {
		const struct pci_address pci = pci_sysfs_owner(root, CLASS, name->text);
		struct port *port = pci.known ? facts_add_port(part, name->text, 1) : NULL;

		if (port) {
			port->pci = pci;
			port->route = pci_sysfs_route(root, pci);
		}
	}
	LIST_FREE(&names);
}

const struct nic_ops cxi_ops = { .list = list };
