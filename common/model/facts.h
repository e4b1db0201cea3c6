/* All that is known of a node at one moment, whether it was read live, from a snapshot or from
 * pasted text. */
#pragma once

#include "base/list.h"
#include "model/benchmarks.h"
#include "model/disks.h"
#include "model/gpu.h"
#include "model/host.h"
#include "model/load.h"
#include "model/network.h"
#include "model/sel.h"

/* Far above any real node, and low enough that a hostile file cannot make lookups slow. */
#define MOST_DEVICES 512
#define MOST_LOG_EVENTS 1024

/* A PCI function on the way from a root port to a GPU or NIC, both ends included. */
struct hop {
	struct pci_address pci;
	struct pci_address parent; /* unknown at the top */
	enum device_kind kind;
	struct pci_set serves; /* the GPUs and NICs at or below it */
	bool lower_end;        /* of a link */
	bool in_scope;
	struct fact answers;   /* 0 when its config space reads as all ones */
	struct fact redirects; /* ACS sends peer traffic up to the root */
	struct tallies counters;
};

/* The PCIe link above `pci`, which is an endpoint or a switch's upstream port. */
struct link {
	struct pci_address pci;
	enum device_kind kind;
	bool inside_gpu;       /* a bridge on a GPU's card, which slows down with the GPU */
	struct pci_set serves; /* the GPUs and NICs whose traffic crosses it */
	struct fact width;
	struct fact device_width; /* the most that the lower end can do */
	struct fact port_width;   /* the most that the upper end can do */
	struct fact speed_mts;
	struct fact device_speed_mts;
	struct fact port_speed_mts;
};

/* The kernel records that one rule matched on one device. */
struct log_event {
	struct finding verdict; /* as the rule words it */
	enum blame blame;
	bool needs_confirming;
	bool provokable; /* programs can raise it on a sound GPU, so it fails only with other
			    evidence */
	char counter[TALLY_NAME_SIZE]; /* that it adds to, if it is judged by its rate */
	int64_t count;
	struct fact first_time_s;
	struct fact sequence; /* of the latest record */
	struct fact time_s;   /* likewise, since boot */
};

enum holder_kind {
	HOLDER_OTHER, /* of another job that runs, of the system, or of nobody whom we know */
	HOLDER_OWN,   /* of the job in question, while that runs */
	HOLDER_LEFT,  /* of a job that has ended */
	HOLDER_KILLED,
	HOLDER_EXITING,
	HOLDER_UNKILLABLE,
	HOLDER_ENDED, /* only the driver still knows it */
};

/* A process on a GPU. */
struct holder {
	struct pci_address gpu;
	int64_t pid;
	int64_t start_ticks;
	int64_t memory_mib;
	enum holder_kind kind;
	char name[16]; /* a user's text, and so only for HOLDER_OWN */
};

struct note {
	char text[MESSAGE_SIZE * 2];
};

struct notes {
	LIST_OF(struct note);
};

/* Add a clean copy of `text`, unless it is there already. */
void notes_add(struct notes *notes, const char *text);

struct facts {
	struct host host;
	struct {
		LIST_OF(struct gpu);
	} gpus;
	struct {
		LIST_OF(struct port);
	} ports;
	/* What the kernel lists as RDMA ports, and the fabric does not rest on. */
	struct {
		LIST_OF(struct port);
	} ignored_ports;
	struct {
		LIST_OF(struct adapter);
	} adapters; /* not listed for a job */
	struct {
		LIST_OF(struct interface);
	} interfaces;
	struct {
		LIST_OF(struct cable);
	} cables;
	struct {
		LIST_OF(struct hop);
	} hops;
	struct {
		LIST_OF(struct link);
	} links;
	struct {
		LIST_OF(struct dimm);
	} dimms;
	struct {
		LIST_OF(struct mount);
	} mounts;
	struct {
		LIST_OF(struct lookup);
	} lookups;
	struct {
		LIST_OF(struct script);
	} scripts;
	struct {
		LIST_OF(struct detail);
	} details;
	struct {
		LIST_OF(struct holder);
	} holders;
	struct {
		LIST_OF(struct log_event);
	} events;
	struct disks disks;
	struct sel sel;
	struct benchmarks benchmarks; /* of saved text or a probe; no reader sends them */
	struct notes notes;           /* what was left out, and why */
};

void facts_free(struct facts *facts);

/* Each finder returns NULL if there is no such device. Each adder returns the device, new or
 * not, or NULL past MOST_DEVICES; adding invalidates pointers to others of that kind. */
struct gpu *facts_find_gpu(const struct facts *facts, struct pci_address pci);
const struct adapter *facts_find_adapter(const struct facts *facts, struct pci_address pci);
/* The NIC's first port, which may be one that is expected and missing. */
const struct port *facts_find_nic(const struct facts *facts, struct pci_address pci);
struct gpu *facts_add_gpu(struct facts *facts, struct pci_address pci);
struct port *facts_add_port(struct facts *facts, const char *nic, int64_t number);
struct link *facts_add_link(struct facts *facts, struct pci_address pci);
struct hop *facts_find_hop(const struct facts *facts, struct pci_address pci);
struct hop *facts_add_hop(struct facts *facts, struct pci_address pci);
struct interface *facts_add_interface(struct facts *facts, const char *name);
struct dimm *facts_add_dimm(struct facts *facts, const char *name);
struct mount *facts_add_mount(struct facts *facts, const char *name);
struct script *facts_add_script(struct facts *facts, const char *name);

/* Never NULL, as the config bounds their number. */
struct lookup *facts_add_lookup(struct facts *facts, enum requirement_kind kind, const char *name);

/* Of the GPUs' kernel driver, or "". */
const char *facts_driver_version(const struct facts *facts);

/* The GPU that is like `key`, which gains the names that `key` has for it. */
struct gpu *facts_add_gpu_like(struct facts *facts, const struct gpu *key);

/* An empty value, or "N/A", sets nothing. */
void facts_set_detail(struct facts *facts, const char *name, const char *value);

/* Its value, or "". */
const char *facts_detail(const struct facts *facts, const char *name);

/* Count `event` in with earlier ones of the same wording. Past MOST_LOG_EVENTS a failure takes
 * the place of a warning, so that noise cannot hide a fault. */
void facts_add_event(struct facts *facts, const struct log_event *event);

void facts_note(struct facts *facts, const char *format, ...) PRINTF_LIKE(2);

/* Sort the GPUs by address and, if the list is `complete`, number them. Otherwise
 * they go by their tool's number, if any. */
void facts_order_gpus(struct facts *facts, bool complete);

/* The device of that kind at `pci`, under the best name that the facts have for it. DEVICE_PCI
 * becomes a GPU, NIC or switch if the facts know it as one. */
struct device facts_device(const struct facts *facts, enum device_kind kind,
			   struct pci_address pci);
