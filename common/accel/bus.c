/* The GPUs on the PCI bus. */
#include <string.h>

#include "accel/ops.h"
#include "base/text.h"
#include "nic/nic.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"
#include "state/store.h"

#define BUS_CACHE "bus.json"

static void add_gpu(const struct sysroot *root, struct pci_address pci, struct fact vendor,
		    struct facts *part)
{
	struct gpu *gpu = facts_add_gpu(part, pci);
	char driver[PATH_MAX];

	if (!gpu)
		return;
	gpu->on_bus = fact_of(true);
	gpu->vendor = vendor;
	gpu->route = pci_sysfs_route(root, pci);
	if (sysroot_read_link(root, driver, PCI_DEVICE "/driver", pci_format(pci).text) == 0)
		TEXT_COPY(gpu->kernel_driver, basename(driver));
}

/* A device that has just left spoils nothing. One that is there and cannot be told apart, as in a
 * partial snapshot, may be a GPU, so the list no longer shows what is missing. */
static struct fact unidentified(const struct sysroot *root, struct pci_address pci,
				struct facts *part)
{
	const struct fact failure = attribute_failure();

	for (int64_t id = 0; id < VENDOR_COUNT; id++)
		if (accel_makers[id]->recognises && accel_makers[id]->recognises(root, pci))
			add_gpu(root, pci, fact_of(id), part);
	return sysroot_has(root, PCI_DEVICE, pci_format(pci).text) ? failure : fact_of(true);
}

static bool is_display_card(const struct sysroot *root, struct pci_address pci, struct fact vendor)
{
	return fact_measured(vendor) && accel_makers[vendor.value]->is_card &&
	       accel_makers[vendor.value]->is_card(root, pci);
}

/* A virtual machine that shares the board's switches has none of its own. */
static void count_switch(const struct sysroot *root, struct pci_address pci, struct facts *part)
{
	unsigned int vendor = 0;
	char driver[PATH_MAX] = "";

	sysroot_read_link(root, driver, PCI_DEVICE "/driver", pci_format(pci).text);
	if (pci_sysfs_id(root, pci, "vendor", &vendor) && vendor == PCI_VENDOR_NVIDIA &&
	    !text_has_word(PASSTHROUGH_DRIVERS, " ", basename(driver)))
		part->host.nvswitches = fact_of(part->host.nvswitches.value + 1);
}

/* Of the class VGA are a BMC's screen and a processor's own graphics, which Slurm may count. */
static void note_unknown(struct pci_address pci, struct pci_identity identity, struct facts *part)
{
	if (identity.class != PCI_CLASS_VGA)
		facts_note(part,
			   "the accelerator at %s (%04x:%04x) is not checked, as its vendor is not "
			   "supported",
			   pci_format(pci).text, identity.vendor, identity.device);
	if (identity.class != PCI_CLASS_VGA ||
	    vendor_of(vendor_with_pci_id(identity.vendor))->has_integrated_graphics)
		part->host.other_accelerators = fact_of(true);
}

/* Returns what the device leaves of host.bus_listed. */
static struct fact classify(const struct source *source, struct pci_address pci, struct facts *part,
			    struct facts *display_cards)
{
	const struct sysroot *root = source->root;
	struct pci_identity identity = { 0 };
	char target[PATH_MAX];

	if (!pci_sysfs_id(root, pci, "class", &identity.class))
		return unidentified(root, pci, part);
	identity.class >>= 8;
	if (pci_class_is_network(identity.class) && source->depth == DEPTH_NODE)
		nic_add_adapter(root, pci, identity, part);
	if (identity.class == PCI_CLASS_OTHER_BRIDGE)
		count_switch(root, pci, part);
	if (!pci_class_may_compute(identity.class))
		return fact_of(true);
	if (!pci_sysfs_id(root, pci, "vendor", &identity.vendor))
		return unidentified(root, pci, part);
	/* A virtual function is a slice of a GPU that is listed too. */
	if (sysroot_read_link(root, target, PCI_DEVICE "/physfn", pci_format(pci).text) == 0)
		return fact_of(true);

	const struct fact maker = vendor_with_pci_id(identity.vendor);

	/* Most makers' GPUs are known without it. */
	if (!fact_measured(vendor_of_gpu(identity)))
		pci_sysfs_id(root, pci, "device", &identity.device);
	if (fact_measured(vendor_of_gpu(identity)))
		add_gpu(root, pci, maker, part);
	else
		note_unknown(pci, identity, part);
	if (identity.class == PCI_CLASS_VGA && is_display_card(root, pci, maker))
		add_gpu(root, pci, maker, display_cards);
	return fact_of(true);
}

void accel_find_drivers(const struct sysroot *root, enum vendor_id vendor, struct facts *part)
{
	const char *drivers = vendor_of(fact_of(vendor))->drivers;
	bool loaded = false;

	LIST_EACH (gpu, &part->gpus)
		loaded |= fact_is(gpu->vendor, vendor) &&
			  text_has_word(drivers, " ", gpu->kernel_driver);
	LIST_EACH (gpu, &part->gpus) {
		if (!fact_is(gpu->vendor, vendor))
			continue;
		gpu->driver_loaded = loaded;
		/* In a partial snapshot, a GPU without a driver link may well have had a driver. */
		if (text_has_word(drivers, " ", gpu->kernel_driver))
			gpu->bound = fact_of(true);
		else if (!gpu->kernel_driver[0] &&
			 (loaded || sysroot_has(root, "sys/bus/pci/drivers")))
			gpu->bound = fact_of(false);
	}
}

struct fact accel_numbered_entry(const struct sysroot *root, struct pci_address pci,
				 const char *folder, const char *prefix)
{
	struct file_names names = { 0 };
	struct fact found = fact_absent();
	int64_t number = 0;

	sysroot_list(root, &names, PCI_DEVICE "/%s", pci_format(pci).text, folder);
	LIST_EACH (name, &names)
		if (text_after(name->text, prefix) &&
		    text_to_integer(text_after(name->text, prefix), &number))
			found = fact_or(found, fact_of(number));
	LIST_FREE(&names);
	return found;
}

/* The kernel counts every device that comes or goes. NULL if no cache is to be used. */
static json_t *cache_key(const struct source *source)
{
	const struct fact events =
		source->depth == DEPTH_JOB && source_may_cache(source)
			? attribute_count(source->root, "sys/kernel/uevent_seqnum")
			: fact_absent();

	return fact_measured(events) && source->facts->host.boot_id[0]
		       ? json_pack("[sI]", source->facts->host.boot_id, (json_int_t)events.value)
		       : NULL;
}

/* A node may have a thousand functions, and a hook needs only those that were GPUs. */
static bool recall_names(const struct source *source, const json_t *key, struct file_names *names,
			 struct facts *part)
{
	struct facts cached = { 0 };
	const bool usable =
		key && store_read_facts(source->config->state_dir, BUS_CACHE, key, &cached);

	for (size_t i = 0; usable && i < cached.gpus.count; i++) {
		struct file_name *name = LIST_APPEND(names);

		TEXT_COPY(name->text, pci_format(cached.gpus.items[i].pci).text);
	}
	if (usable) {
		part->host.other_accelerators = cached.host.other_accelerators;
		part->host.nvswitches = cached.host.nvswitches;
	}
	facts_free(&cached);
	return usable;
}

static void read_bus(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	json_t *key = cache_key(reader->source);
	struct file_names names = { 0 };
	struct facts display_cards = { 0 };
	struct facts part = { 0 };
	const bool recalled = recall_names(reader->source, key, &names, &part);

	part.host.bus_listed = recalled ? fact_of(true) : attribute_list(root, &names, PCI_DEVICES);
	LIST_EACH (name, &names) {
		struct pci_address pci;
		const struct fact listed =
			pci_parse(name->text, &pci)
				? classify(reader->source, pci, &part, &display_cards)
				: fact_of(true);

		if (!fact_measured(listed) && part.host.bus_listed.state != FACT_UNREADABLE)
			part.host.bus_listed = listed;
	}
	/* Beside other GPUs, such a card is there for a screen. */
	for (size_t i = 0, count = part.gpus.count ? 0 : display_cards.gpus.count; i < count; i++)
		*LIST_APPEND(&part.gpus) = display_cards.gpus.items[i];
	if (key && !recalled && fact_true(part.host.bus_listed))
		store_write_facts(reader->source->config->state_dir, BUS_CACHE, key, &part);
	for (size_t id = 0; id < VENDOR_COUNT; id++)
		if (accel_makers[id]->describe_listed)
			accel_makers[id]->describe_listed(root, &part);
	reader_send(reader, &part);
	json_decref(key);
	facts_free(&display_cards);
	LIST_FREE(&names);
}

static void bus_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	fact_missed(&reader->source->facts->host.bus_listed);
	facts_note(reader->source->facts, "PCI bus: %s", trouble->why.text);
}

struct reader accel_bus_reader(void)
{
	return (struct reader){ .name = "pci-bus", .read = read_bus, .missed = bus_missed };
}
