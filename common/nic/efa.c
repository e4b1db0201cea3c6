/* Amazon's Elastic Fabric Adapter. It is an RDMA device whose port is always active, at a rate that
 * depends on the driver's release; so only its counters and the kernel's log show its health. */
#include "base/text.h"
#include "nic/ops.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"

static bool owns(const struct sysroot *root, const struct port *port)
{
	unsigned int vendor = 0;

	return port->pci.known && pci_sysfs_id(root, port->pci, "vendor", &vendor) &&
	       vendor == PCI_VENDOR_AMAZON;
}

static void read_link(const struct sysroot *root, struct port *port)
{
	port->state = attribute_count(root, RDMA_PORT "/state", port->nic, (long long)port->number);
}

static void read_details(const struct sysroot *root UNUSED, struct port *port)
{
	TEXT_COPY(port->link_layer, "EFA");
}

/* The device's own counters are the driver's, and cost no command. */
static struct fact read_counter(const struct sysroot *root, const struct port *port,
				const char *name)
{
	const struct fact count =
		attribute_count(root, RDMA_CLASS "/%s/hw_counters/%s", port->nic, name);

	return count.state == FACT_ABSENT
		       ? attribute_count(root, RDMA_PORT "/hw_counters/%s", port->nic,
					 (long long)port->number, name)
		       : count;
}

const struct nic_ops efa_ops = {
	.owns = owns,
	.read_link = read_link,
	.read_details = read_details,
	.read_counter = read_counter,
};
