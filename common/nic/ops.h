/* What a family of NICs gives to nic/. */
#pragma once

#include "read/source.h"

struct nic_ops {
	/* Add the ports of its class in sysfs; NULL if another family's class has them. */
	void (*list)(const struct source *source, struct facts *part);
	/* Whether a listed port is of this family. One that no family owns is an ordinary RDMA
	 * port. */
	bool (*owns)(const struct sysroot *root, const struct port *port);
	/* The state and the rate. */
	void (*read_link)(const struct sysroot *root, struct port *port);
	/* What a job's hooks do without. */
	void (*read_details)(const struct sysroot *root, struct port *port);
	/* The counter with a rule's name; absent if the port has none. */
	struct fact (*read_counter)(const struct sysroot *root, const struct port *port,
				    const char *name);
};

extern const struct nic_ops cxi_ops, efa_ops, verbs_ops;

/* A device of the kernel's RDMA core, and one of its ports. */
#define RDMA_CLASS "sys/class/infiniband"
#define RDMA_PORT RDMA_CLASS "/%s/ports/%lld"
