/* Intel's Gaudi accelerators, from the files of the habanalabs driver. */
#include <string.h>

#include "accel/ops.h"
#include "base/text.h"
#include "read/attribute.h"

#define CLASS "sys/class/accel"
#define DEVICE CLASS "/accel%lld/device"

/* Before Linux 6.6 the class's devices are virtual, so only `pci_addr` tells which card each is. */
static void describe_listed(const struct sysroot *root, struct facts *part)
{
	struct file_names names = { 0 };
	struct pci_address pci;
	char address[32];
	int64_t minor = 0;
	bool any = false;

	LIST_EACH (gpu, &part->gpus)
		any |= fact_is(gpu->vendor, VENDOR_HABANA);
	if (!any)
		return;
	accel_find_drivers(root, VENDOR_HABANA, part);
	sysroot_list(root, &names, CLASS);
	LIST_EACH (name, &names) {
		const char *number = text_after(name->text, "accel");

		if (number && text_to_integer(number, &minor) &&
		    sysroot_read(root, address, sizeof(address), DEVICE "/pci_addr",
				 (long long)minor) > 0 &&
		    pci_parse(text_trim(address), &pci) && facts_find_gpu(part, pci))
			facts_find_gpu(part, pci)->minor = fact_of(minor);
	}
	LIST_FREE(&names);
}

/* The driver resets a card whenever a program lets go of it, which is no news. */
static void take_status(const char *status, struct gpu_health *health)
{
	static const struct {
		const char *status;
		enum gpu_access access;
		bool resetting;
	} states[] = {
		{ "Operational", ACCESS_OK, false },
		{ "In reset after device release", ACCESS_OK, false },
		{ "In reset", ACCESS_OK, true },
		{ "In device creation", ACCESS_OK, true },
		{ "Needs reset", ACCESS_NEEDS_RESET, false },
		{ "Disabled", ACCESS_DISABLED, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		if (strcmp(status, states[i].status) == 0) {
			health->access = fact_of(states[i].access);
			health->resetting = fact_of(states[i].resetting);
			return;
		}
	}
	health->access = fact_unreadable();
	TEXT_FORMAT(health->trouble, "its status is '%s'", status);
}

static void read_gpu(const struct source *source, const struct gpu *known, struct gpu *gpu,
		     struct facts *part)
{
	const struct sysroot *root = source->root;
	const long long minor = known->minor.value;
	char text[64];

	TEXT_COPY(gpu->model, "Intel Gaudi");
	if (!fact_measured(known->minor)) {
		facts_note(part, "a Gaudi's status is not checked, as it has no device in /" CLASS);
		return;
	}
	if (sysroot_read(root, text, sizeof(text), DEVICE "/device_type", minor) > 0)
		TEXT_FORMAT(gpu->model, "Intel %s", text_trim(text));
	sysroot_read(root, text, sizeof(text), DEVICE "/status", minor);
	take_status(text_trim(text), &gpu->health);
	gpu->module = fact_or(attribute_count(root, DEVICE "/module_id", minor), fact_absent());
	tallies_set(&gpu->health.counters, "hard_resets",
		    fact_or(attribute_count(root, DEVICE "/hard_reset_cnt", minor), fact_absent()));
}

const struct accel_ops gaudi_ops = { .describe_listed = describe_listed, .read_gpu = read_gpu };
