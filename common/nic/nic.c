#include "nic/nic.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "nic/ops.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"

static const struct nic_ops *const families[] = { &verbs_ops, &efa_ops, &cxi_ops };

static const struct nic_ops *family_of(const struct sysroot *root, const struct port *port)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i]->owns && families[i]->owns(root, port))
			return families[i];
	return &verbs_ops;
}

/* An admin who sets driver_override has plans of their own for the card. */
static bool is_reserved(const struct sysroot *root, struct pci_address pci, const char *driver)
{
	char wanted[64];

	sysroot_read(root, wanted, sizeof(wanted), PCI_DEVICE "/driver_override",
		     pci_format(pci).text);
	return text_has_word(PASSTHROUGH_DRIVERS " uio_pci_generic igb_uio", " ", driver) ||
	       (text_trim(wanted)[0] && !text_after(wanted, "(null)"));
}

void nic_add_adapter(const struct sysroot *root, struct pci_address pci,
		     struct pci_identity identity, struct facts *part)
{
	char link[PATH_MAX];

	if (sysroot_read_link(root, link, PCI_DEVICE "/physfn", pci_format(pci).text) == 0 ||
	    !pci_sysfs_id(root, pci, "vendor", &identity.vendor) ||
	    !pci_sysfs_id(root, pci, "device", &identity.device) ||
	    pci_sysfs_is_accelerated_vf(root, pci))
		return;

	const bool has_driver =
		sysroot_read_link(root, link, PCI_DEVICE "/driver", pci_format(pci).text) == 0;

	if (is_reserved(root, pci, has_driver ? basename(link) : ""))
		return;

	struct adapter *adapter = LIST_APPEND(&part->adapters);

	*adapter = (struct adapter){ .pci = pci,
				     .role = pci_fabric_role(identity),
				     .has_driver = has_driver };
	TEXT_FORMAT(adapter->ids, "%04x:%04x", identity.vendor, identity.device);
}

static void list_ports(const struct reader *reader)
{
	struct facts part = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i]->list)
			families[i]->list(reader->source, &part);
	reader_send(reader, &part);
}

static void list_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	fact_missed(&reader->source->facts->host.rdma_listed);
	facts_note(reader->source->facts, "RDMA devices: %s", trouble->why.text);
}

struct reader nic_list_reader(void)
{
	return (struct reader){ .name = "rdma-devices", .read = list_ports, .missed = list_missed };
}

/* Each may be a firmware command, so only those that a rule names are read, and for a job only
 * those that would end it. A port without one gives an error or "N/A". */
static void read_counters(const struct source *source, const struct nic_ops *family,
			  struct port *port)
{
	LIST_EACH (rule, source->counter_rules)
		if (text_after(rule->check, "ib.") &&
		    (source->depth != DEPTH_JOB || rule->ends_jobs))
			tallies_set(&port->counters, rule->name,
				    fact_or(family->read_counter(source->root, port, rule->name),
					    fact_absent()));
}

/* Each entry of the table is a firmware command, and most of the 128 are empty. So it is read only
 * to its first gap, unless a key that the config wants is still to be found. */
static void read_pkeys(const struct source *source, struct port *port)
{
	const char *wanted =
		config_text_for_name(&source->config->ib_pkeys, port_device(port).name);
	char text[16];

	port->pkeys[0] = '\0';
	for (int index = 0;; index++) {
		if (sysroot_read(source->root, text, sizeof(text), RDMA_PORT "/pkeys/%d", port->nic,
				 (long long)port->number, index) < 0) {
			port->pkeys_read =
				index && errno == ENOENT ? fact_of(true) : attribute_failure();
			return;
		}

		const long pkey = strtol(text, NULL, 16) & 0xffff;
		const bool is_gap = !(pkey & ~PKEY_FULL_MEMBER);

		if (!is_gap &&
		    !TEXT_APPEND(port->pkeys, "%s0x%04lx", port->pkeys[0] ? " " : "", pkey)) {
			port->pkeys_read = fact_unreadable();
			return;
		}
		if (is_gap && !port_lacking_pkey(port, wanted)) {
			port->pkeys_read = fact_of(true);
			return;
		}
	}
}

/* Every link comes before any counter, so that a counter which hangs hides no link. */
static void read_ports(const struct reader *reader)
{
	const struct source *source = reader->source;
	const struct facts *facts = source->facts;
	const struct nic_ops *family[MOST_DEVICES] = { NULL };
	struct facts part = { 0 };

	for (size_t i = 0; i < facts->ports.count && i < MOST_DEVICES; i++) {
		struct port *port = &facts->ports.items[i];

		if (port->out_of_scope || port->missing)
			continue;
		family[i] = family_of(source->root, port);
		family[i]->read_link(source->root, port);
		*LIST_APPEND(&part.ports) = *port;
		reader_send(reader, &part);
	}
	for (size_t i = 0; i < facts->ports.count && i < MOST_DEVICES; i++) {
		struct port *port = &facts->ports.items[i];

		if (!family[i])
			continue;
		if (source->depth != DEPTH_JOB)
			family[i]->read_details(source->root, port);
		if (source_wants_setting(source, source->config->ib_pkeys.count) &&
		    fact_is(port->state, PORT_ACTIVE) && !fact_true(port->manages_switches) &&
		    strcmp(port->link_layer, "InfiniBand") == 0)
			read_pkeys(source, port);
		/* Asking a port that manages switches fills the kernel's log with errors. */
		if (fact_is(port->manages_switches, false))
			read_counters(source, family[i], port);
		else
			facts_note(&part,
				   "the RDMA ports' counters were skipped, as they need root "
				   "or a health run in this boot");
		*LIST_APPEND(&part.ports) = *port;
		reader_send(reader, &part);
	}
}

static void ports_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	LIST_EACH (port, &reader->source->facts->ports)
		if (!port->out_of_scope && !port->missing)
			fact_missed(&port->state);
	facts_note(reader->source->facts, "RDMA ports: %s", trouble->why.text);
}

struct reader nic_ports_reader(void)
{
	return (struct reader){ .name = "rdma-ports", .read = read_ports, .missed = ports_missed };
}
