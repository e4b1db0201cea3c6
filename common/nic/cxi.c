/* HPE's Slingshot NICs, which are no RDMA devices to the kernel. */
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "nic/ops.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"

#define CLASS "sys/class/cxi"
#define DEVICE CLASS "/%s/device"
#define RESTARTS_KEPT 10
#define HOUR_S 3600

static void list(const struct source *source, struct facts *part)
{
	const struct sysroot *root = source->root;
	struct file_names names = { 0 };

	sysroot_list(root, &names, CLASS);
	LIST_EACH (name, &names) {
		const struct pci_address pci = pci_sysfs_owner(root, CLASS, name->text);
		char target[PATH_MAX];
		const bool is_virtual =
			sysroot_read_link(root, target, DEVICE "/physfn", name->text) == 0;
		struct port *port =
			pci.known && !is_virtual ? facts_add_port(part, name->text, 1) : NULL;

		if (port) {
			port->pci = pci;
			port->route = pci_sysfs_route(root, pci);
		}
	}
	LIST_FREE(&names);
}

static bool owns(const struct sysroot *root, const struct port *port)
{
	return text_after(port->nic, "cxi") && sysroot_has(root, CLASS "/%s", port->nic);
}

/* The files under port/ differ between the generations, and those under properties/ do not. */
static void read_link(const struct sysroot *root, struct port *port)
{
	struct fact up = attribute_count(root, DEVICE "/properties/link", port->nic);
	char word[32];

	if (up.state == FACT_ABSENT &&
	    sysroot_read(root, word, sizeof(word), DEVICE "/port/link", port->nic) > 0)
		up = fact_of(strcmp(text_trim(word), "up") == 0);
	port->state = fact_measured(up) ? fact_of(up.value ? PORT_ACTIVE : PORT_DOWN) : up;
	if (fact_true(up))
		port->rate_mbps = attribute_count(root, DEVICE "/properties/speed", port->nic);
	if (fact_is(port->rate_mbps, 0))
		port->rate_mbps = fact_absent();
}

/* The driver keeps the wall-clock times of the last restarts that it made unasked. */
static void read_restarts(const struct sysroot *root, struct port *port)
{
	const int64_t now = time(NULL);

	port->restarts_in_hour = port->restarts_in_ten_hours = fact_absent();
	for (int i = 0; i < RESTARTS_KEPT; i++) {
		const struct fact at =
			attribute_count(root, DEVICE "/link_restarts/time_%d", port->nic, i);
		const bool past = fact_true(at) && at.value <= now;

		if (!fact_measured(at))
			continue;
		port->restarts_in_hour =
			fact_of(port->restarts_in_hour.value + (past && now - at.value < HOUR_S));
		port->restarts_in_ten_hours = fact_of(port->restarts_in_ten_hours.value +
						      (past && (now - at.value) / HOUR_S < 10));
	}
}

static void read_details(const struct sysroot *root, struct port *port)
{
	char text[64];

	TEXT_COPY(port->link_layer, "Slingshot");
	sysroot_read(root, text, sizeof(text), DEVICE "/uc/qspi_blob_version", port->nic);
	TEXT_COPY(port->firmware, text_trim(text));
	sysroot_read(root, text, sizeof(text), DEVICE "/fru/part_number", port->nic);
	TEXT_COPY(port->model, text_trim(text));
	sysroot_read(root, text, sizeof(text), DEVICE "/fru/serial_number", port->nic);
	TEXT_COPY(port->serial, text_trim(text));
	read_restarts(root, port);
}

/* A file under telemetry/ reads COUNT@TIME. */
static struct fact read_counter(const struct sysroot *root, const struct port *port,
				const char *name)
{
	const struct fact count = attribute_count(root, DEVICE "/properties/%s", port->nic, name);

	return count.state == FACT_ABSENT
		       ? attribute_count(root, DEVICE "/telemetry/%s", port->nic, name)
		       : count;
}

const struct nic_ops cxi_ops = {
	.list = list,
	.owns = owns,
	.read_link = read_link,
	.read_details = read_details,
	.read_counter = read_counter,
};
