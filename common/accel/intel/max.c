/* Intel's Data Center GPU Max. Intel's own i915 shows its health in files. The kernel's xe shows
 * only why it is slowed, and says the rest in the log. */
#include <string.h>

#include "accel/ops.h"
#include "base/text.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"

#define CARD PCI_DEVICE "/drm/card%lld"
#define XE_LINKS "sys/kernel/debug/iaf"
#define TILES 2
#define PORTS_OF_TILE 8

struct card {
	const struct sysroot *root;
	struct pci_text address;
	long long number;
	bool in_full;
	struct gpu_health *health;
};

static void describe_listed(const struct sysroot *root, struct facts *part)
{
	accel_find_drivers(root, VENDOR_INTEL, part);
	LIST_EACH (gpu, &part->gpus)
		if (fact_is(gpu->vendor, VENDOR_INTEL))
			gpu->minor = accel_numbered_entry(root, gpu->pci, "drm", "renderD");
}

/* With EC_PENDING, a repair has been arranged and the memory is sound meanwhile. */
static void read_memory_health(const struct card *card)
{
	char text[64];

	if (sysroot_read(card->root, text, sizeof(text), CARD "/device_memory_health",
			 card->address.text, card->number) < 0) {
		card->health->unrepairable = attribute_failure();
		return;
	}

	const char *word = text_trim(text);

	if (!word[0] || strcmp(word, "MEMORY_HEALTH_UNKNOWN") == 0) {
		card->health->unrepairable = fact_unreadable();
		return;
	}
	card->health->unrepairable = fact_of(!text_has_word("OK EC_PENDING", " ", word));
	card->health->remap_failed = fact_of(false);
	if (fact_true(card->health->unrepairable))
		TEXT_COPY(card->health->memory_trouble, word);
}

/* Each tile has some eighty files, which are added up by their kind. */
static void read_errors(const struct card *card, int tile)
{
	static const struct {
		const char *files;
		const char *counter;
		bool for_jobs;
	} kinds[] = {
		{ "fatal_* soc_fatal_* sgunit_fatal", "intel_fatal", true },
		{ "driver_guc_communication", "intel_guc", true },
		{ "*nonfatal*", "intel_nonfatal", false },
		{ "*correctable*", "intel_correctable", false },
		{ "engine_reset", "engine_resets", false },
	};
	struct file_names files = { 0 };

	sysroot_list(card->root, &files, CARD "/gt/gt%d/error_counter", card->address.text,
		     card->number, tile);
	LIST_EACH (file, &files)
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			if ((kinds[i].for_jobs || card->in_full) &&
			    text_matches_glob(kinds[i].files, file->text))
				tallies_add(&card->health->counters, kinds[i].counter,
					    attribute_count(card->root,
							    CARD "/gt/gt%d/error_counter/%s",
							    card->address.text, card->number, tile,
							    file->text));
	LIST_FREE(&files);
}

static void read_throttling(const struct card *card, int tile)
{
	static const struct {
		const char *reason;
		enum slowdown_bit bit;
	} reasons[] = { { "prochot", SLOWDOWN_HARDWARE }, { "thermal", SLOWDOWN_WARM } };

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		const struct fact holds = attribute_count(
			card->root, PCI_DEVICE "/tile%d/gt%d/freq0/throttle/reason_%s",
			card->address.text, tile, tile, reasons[i].reason);

		if (fact_measured(holds))
			card->health->slowdown = fact_of(card->health->slowdown.value |
							 (holds.value ? reasons[i].bit : 0));
	}
}

/* "Port Health   : HEALTHY". A port that leads nowhere is OFF. */
static int count_bad_link(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct fact *bad = context;

	if (text_after(line, "Port Health"))
		*bad = fact_of(bad->value + (strstr(line, "FAILED") || strstr(line, "DEGRADED")));
	return 0;
}

/* They are in debugfs, under the name of a device that the GPU has. */
static void read_xe_links(const struct card *card)
{
	struct file_names names = { 0 };

	sysroot_list(card->root, &names, PCI_DEVICE, card->address.text);
	LIST_EACH (name, &names)
		for (int i = 0; strstr(name->text, "iaf.") && i < TILES * PORTS_OF_TILE; i++)
			sysroot_read_lines(card->root, count_bad_link, &card->health->bad_xe_links,
					   XE_LINKS "/%s/sd.%d/port.%d/port_show", name->text,
					   i / PORTS_OF_TILE, i % PORTS_OF_TILE + 1);
	LIST_FREE(&names);
}

static void read_gpu(const struct source *source, const struct gpu *known, struct gpu *gpu,
		     struct facts *part)
{
	const struct card card = {
		.root = source->root,
		.address = pci_format(gpu->pci),
		.number = accel_numbered_entry(source->root, gpu->pci, "drm", "card").value,
		.in_full = source->depth != DEPTH_JOB,
		.health = &gpu->health,
	};
	unsigned int device = 0;

	pci_sysfs_id(source->root, gpu->pci, "device", &device);
	TEXT_FORMAT(gpu->model, "Intel GPU Max 8086:%04x", device);
	read_memory_health(&card);
	for (int tile = 0; tile < TILES; tile++) {
		read_errors(&card, tile);
		if (card.in_full)
			read_throttling(&card, tile);
	}
	if (card.in_full)
		read_xe_links(&card);
	if (fact_true(known->bound))
		gpu->health.access = fact_of(ACCESS_OK);
	if (gpu->health.unrepairable.state == FACT_ABSENT && card.in_full)
		facts_note(part,
			   "the Intel GPUs' memory and error counters are not checked, as this "
			   "driver does not show them");
}

const struct accel_ops intel_max_ops = { .describe_listed = describe_listed, .read_gpu = read_gpu };
