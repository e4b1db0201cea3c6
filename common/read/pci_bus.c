/* The GPUs on the PCI bus. */
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "model/pcie.h"
#include "read/attribute.h"
#include "read/readers.h"

#define DEVICES "sys/bus/pci/devices"
#define CLASS_VGA "0x0300"
#define CLASS_DISPLAY "0x03"
#define CLASS_ACCELERATOR "0x12"

static void add_gpu(const struct sysroot *root, const char *name, enum gpu_vendor vendor,
		    struct facts *part)
{
	struct pci_address pci;
	struct gpu *gpu = pci_parse(name, &pci) ? facts_add_gpu(part, pci) : NULL;
	char driver[PATH_MAX];

	if (!gpu)
		return;
	gpu->on_bus = fact_of(true);
	gpu->vendor = fact_of(vendor);
	if (sysroot_read_link(root, driver, DEVICES "/%s/driver", name) == 0)
		TEXT_COPY(gpu->kernel_driver, basename(driver));
}

/* A device that has just left spoils nothing. One that is there and cannot be told apart, as in a
 * partial snapshot, may be a GPU, so the list no longer shows what is missing. */
static struct fact unidentified(const struct sysroot *root, const char *name)
{
	const struct fact failure = attribute_failure();
	const int fd = sysroot_open_file(root, DEVICES "/%s", name);

	if (fd < 0)
		return fact_of(true);
	close(fd);
	return failure;
}

/* Returns what the device leaves of host.bus_listed. */
static struct fact classify(const struct sysroot *root, const char *name, struct facts *part)
{
	char class[16];
	char vendor[16];
	char target[PATH_MAX];

	if (sysroot_read(root, class, sizeof(class), DEVICES "/%s/class", name) < 0)
		return unidentified(root, name);
	if (!text_after(class, CLASS_DISPLAY) && !text_after(class, CLASS_ACCELERATOR))
		return fact_of(true);
	if (sysroot_read(root, vendor, sizeof(vendor), DEVICES "/%s/vendor", name) < 0)
		return unidentified(root, name);
	/* A virtual function is a slice of a GPU that is listed too. */
	if (sysroot_read_link(root, target, DEVICES "/%s/physfn", name) == 0)
		return fact_of(true);

	const bool vga = text_after(class, CLASS_VGA);

	if (text_after(vendor, PCI_VENDOR_NVIDIA))
		add_gpu(root, name, VENDOR_NVIDIA, part);
	else if (text_after(vendor, PCI_VENDOR_AMD) && !vga)
		add_gpu(root, name, VENDOR_AMD, part);
	else if (!vga || text_after(vendor, PCI_VENDOR_AMD) || text_after(vendor, PCI_VENDOR_INTEL))
		part->host.other_accelerators = fact_of(true);
	return fact_of(true);
}

static void read_bus(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct file_names names = { 0 };
	struct facts part = { 0 };

	part.host.bus_listed =
		sysroot_list(root, &names, DEVICES) < 0 ? attribute_failure() : fact_of(true);
	LIST_EACH (name, &names) {
		const struct fact listed = classify(root, name->text, &part);

		if (!fact_measured(listed) && part.host.bus_listed.state != FACT_UNREADABLE)
			part.host.bus_listed = listed;
	}
	reader_send(reader, &part);
	LIST_FREE(&names);
}

static void bus_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	fact_missed(&reader->source->facts->host.bus_listed);
	facts_note(reader->source->facts, "PCI bus: %s", trouble->why.text);
}

struct reader pci_bus_reader(void)
{
	return (struct reader){ .name = "pci-bus", .read = read_bus, .missed = bus_missed };
}
