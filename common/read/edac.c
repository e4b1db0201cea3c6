/* The memory controllers' error counts. A controller's totals include its DIMMs', so only one
 * level is read. */
#include <string.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

#define CONTROLLERS "sys/devices/system/edac/mc"

static struct dimm *read_counts(const struct sysroot *root, const char *folder,
				const char *corrected, const char *uncorrected, struct facts *part)
{
	struct dimm *dimm = facts_add_dimm(part, folder);

	if (dimm) {
		tallies_set(&dimm->counters, "edac_ce",
			    attribute_count(root, CONTROLLERS "/%s/%s", folder, corrected));
		tallies_set(&dimm->counters, "edac_ue",
			    attribute_count(root, CONTROLLERS "/%s/%s", folder, uncorrected));
	}
	return dimm;
}

static void read_controller(const struct sysroot *root, const char *controller, struct facts *part)
{
	struct file_names entries = { 0 };
	char folder[DEVICE_NAME_SIZE];
	char label[SLOT_SIZE];
	bool has_dimms = false;

	sysroot_list(root, &entries, CONTROLLERS "/%s", controller);
	LIST_EACH (entry, &entries) {
		if (!text_after(entry->text, "dimm") && !text_after(entry->text, "rank"))
			continue;
		TEXT_FORMAT(folder, "%s/%s", controller, entry->text);

		struct dimm *dimm =
			read_counts(root, folder, "dimm_ce_count", "dimm_ue_count", part);

		sysroot_read(root, label, sizeof(label), CONTROLLERS "/%s/dimm_label", folder);
		if (dimm)
			TEXT_COPY(dimm->label, text_trim(label));
		has_dimms |= dimm && dimm->counters.count;
	}
	read_counts(root, controller, has_dimms ? "ce_noinfo_count" : "ce_count",
		    has_dimms ? "ue_noinfo_count" : "ue_count", part);
	LIST_FREE(&entries);
}

static void read_controllers(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct file_names controllers = { 0 };
	struct facts part = { 0 };

	part.host.dimms_listed = attribute_list(root, &controllers, CONTROLLERS);
	LIST_EACH (controller, &controllers)
		if (text_after(controller->text, "mc"))
			read_controller(root, controller->text, &part);
	reader_send(reader, &part);
	LIST_FREE(&controllers);
}

static void controllers_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	fact_missed(&reader->source->facts->host.dimms_listed);
	facts_note(reader->source->facts, "memory controllers: %s", trouble->why.text);
}

struct reader edac_reader(void)
{
	return (struct reader){ .name = "edac",
				.read = read_controllers,
				.missed = controllers_missed };
}
