#include "survey/chassis.h"

#include <unistd.h>

#include "read/attribute.h"
#include "read/bmc.h"
#include "read/readers.h"

#define CHASSIS_MS 5000
/* The rest is for the BMC's reader to send what it has. */
#define BMC_PERCENT 80

/* In the list's order, whichever reader answers first. */
static void add_nvme_readers(struct readers *readers, const struct source *source)
{
	struct file_names names = { 0 };
	struct fact *listed = &source->facts->disks.controllers_listed;

	*listed = attribute_list(source->root, &names, "sys/class/nvme");
	/* The class comes with the driver, and so may be missing when the last drive is. */
	if (listed->state == FACT_ABSENT && source_has_driver_facts(source))
		*listed = fact_of(true);
	LIST_EACH (name, &names)
		if (disks_add_nvme(&source->facts->disks, name->text))
			*LIST_APPEND(readers) = nvme_reader(name->text);
	LIST_FREE(&names);
}

/* A snapshot must never be judged by this machine's BMC. */
static bool has_bmc(const struct source *source, const struct reader *reader)
{
	return source->root->live ? access(BMC_DEVICE, F_OK) == 0
				  : reader_was_recorded(source, reader);
}

void chassis_start(struct chassis_reading *reading, const struct source *source,
		   struct deadline latest)
{
	reading->deadline = deadline_within(latest, CHASSIS_MS);

	const struct deadline bmc_end = deadline_share(reading->deadline, BMC_PERCENT);
	const struct reader sel = sel_reader(&bmc_end);

	if (!source->idle.ipmi && has_bmc(source, &sel))
		*LIST_APPEND(&reading->readers) = sel;
	if (!source->idle.filesystems)
		*LIST_APPEND(&reading->readers) = filesystems_reader();
	if (!source->idle.nvme)
		add_nvme_readers(&reading->readers, source);
	readers_start(&reading->readers, source);
}

void chassis_finish(struct chassis_reading *reading)
{
	readers_finish(&reading->readers, reading->deadline);
}
