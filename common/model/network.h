/* What is known of RDMA ports, Ethernet interfaces and the fabric. */
#pragma once

#include "model/finding.h"
#include "model/pcie.h"
#include "model/tallies.h"

/* The bit of an InfiniBand partition key that a limited member lacks. */
#define PKEY_FULL_MEMBER 0x8000

enum port_state { PORT_DOWN = 1, PORT_INIT, PORT_ARMED, PORT_ACTIVE };

/* A NIC as the PCI bus shows it, whether or not it works. */
struct adapter {
	struct pci_address pci;
	char ids[sizeof("ffff:ffff")]; /* the vendor's and the device's */
	enum fabric_role role;
	bool has_driver;
};

/* One port of an InfiniBand, RoCE, EFA, Omni-Path or Slingshot device. */
struct port {
	char nic[64];
	int64_t number;
	struct pci_address pci; /* unknown for a software device */
	char guid[PART_ID_SIZE];
	bool missing;      /* expected, and not there */
	struct fact state; /* enum port_state */
	char physical_state[32];
	struct fact rate_mbps;
	struct fact mtu;
	struct fact pkeys_read;             /* of an active InfiniBand port */
	char pkeys[128 * sizeof("0xffff")]; /* separated by one space */
	struct tallies counters;
	struct fact restarts_in_hour; /* of its link, where the driver keeps their times */
	struct fact restarts_in_ten_hours;

	char link_layer[16];
	char model[48]; /* as fine a name as there is for the cards that share a firmware */
	char firmware[48];
	char serial[SERIAL_SIZE];
	char slot[SLOT_SIZE];
	struct pci_set route;         /* the bridges above it, from the root port down */
	struct fact manages_switches; /* wired to the board's NVSwitches, and to no fabric */

	bool out_of_scope;
};

/* From best to worst. */
enum optics_level {
	OPTICS_FINE,
	OPTICS_DARK_LANE, /* beside lit ones, as when a module is split between links */
	OPTICS_WARNING,
	OPTICS_ALARM
};

/* An Ethernet or IPoIB port, or a bond of them. */
struct interface {
	char name[64]; /* empty if the tool's output does not give it */
	struct pci_address pci;
	int64_t number; /* among the ports of one PCI function, from 1 */
	char mac[PART_ID_SIZE];
	bool is_bond;
	bool is_ipoib; /* so only its carrier is judged, and only while its RDMA port is active */
	char bond[64]; /* that it is a member of */

	struct fact enabled; /* by the admin */
	struct fact carrier;
	struct fact speed_mbps;
	struct fact half_duplex;
	struct fact mtu;
	struct fact members; /* of a bond */
	struct fact members_up;
	char members_down[MESSAGE_SIZE / 2];
	struct tallies counters;

	struct fact optics; /* enum optics_level */
	char optics_trouble[MESSAGE_SIZE / 2];
	char optics_serial[SERIAL_SIZE];

	char driver[32];
	char driver_version[48];
	char firmware[48];
	char switch_name[64];
	char switch_port[64];
};

/* A link anywhere in the InfiniBand fabric. */
struct cable {
	char ends[MESSAGE_SIZE * 3 / 4];
	char kind[16]; /* like "4xHDR" */
	int64_t rate_mbps;
};

extern const char *const fabric_role_names[];

struct device port_device(const struct port *port);

/* The first of the partition keys in `wanted` that the port lacks, or 0. A full member's key also
 * serves for a limited one's. */
int64_t port_lacking_pkey(const struct port *port, const char *wanted);

/* Whether the kernel has given this name to a ConnectX-8's second device, whose ports are planes.
 */
bool nic_name_is_of_planes(const char *name);

struct device interface_device(const struct interface *interface);

/* The rate of one InfiniBand lane by its name, such as "NDR"; absent for an unknown name. */
struct fact ib_lane_mbps(const char *name);
