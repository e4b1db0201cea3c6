/* Two files are never read: xgmi_error, which a read clears, and pcie_bw, which sleeps for a
 * second.
 */
#include "accel/amd/amdgpu.h"

#include <string.h>

#include "accel/amd/kfd.h"
#include "accel/ops.h"
#include "base/text.h"
#include "parse/gpu_metrics.h"
#include "read/attribute.h"
#include "read/pci_sysfs.h"
#include "read/readers.h"

/* The highest limit that any driver has by default is one bad page for so much memory. */
#define MIB_FOR_A_BAD_PAGE 100

/* A sensor past these is invalid: firmware sets all the bits of one that it lacks. */
#define FASTEST_MHZ 4200
#define MOST_MILLIWATTS 4000000
#define HOTTEST 150

#define DEBUGFS "sys/kernel/debug/dri"
#define PAGE_LIMIT "ras/bad_page_cnt_threshold"

struct card {
	const struct sysroot *root;
	struct pci_text address;
	struct gpu *gpu;
};

static const char *read_text(const struct card *card, const char *file, struct note *out)
{
	sysroot_read(card->root, out->text, sizeof(out->text), PCI_DEVICE "/%s", card->address.text,
		     file);
	return text_trim(out->text);
}

static struct fact read_count(const struct card *card, const char *file)
{
	return fact_or(attribute_count(card->root, PCI_DEVICE "/%s", card->address.text, file),
		       fact_absent());
}

static struct fact scaled(struct fact fact, int64_t divisor)
{
	return fact_measured(fact) ? fact_of(fact.value / divisor) : fact;
}

static void read_identity(const struct card *card)
{
	struct gpu *gpu = card->gpu;
	struct note text;
	unsigned int device = 0;

	TEXT_COPY(gpu->model, read_text(card, "product_name", &text));
	if (!gpu->model[0] && pci_sysfs_id(card->root, gpu->pci, "device", &device))
		TEXT_FORMAT(gpu->model, "AMD GPU 1002:%04x", device);
	TEXT_COPY(gpu->serial, read_text(card, "serial_number", &text));
	TEXT_COPY(gpu->uuid, read_text(card, "unique_id", &text));
	TEXT_COPY(gpu->firmware, read_text(card, "vbios_version", &text));
	gpu_set_partition(gpu, read_text(card, "current_compute_partition", &text));
	gpu_set_partition(gpu, read_text(card, "current_memory_partition", &text));
	gpu->module = read_count(card, "xgmi_physical_id");
}

/* "ue: 0", "ce: 3" and perhaps "de: 0"; or words that say that it cannot be asked now. */
static void read_block(const struct card *card, const char *file, const char *block)
{
	static const char *const kinds[] = { "ue", "ce", "de" };
	char name[TALLY_NAME_SIZE];
	char text[256];
	const int got = sysroot_read(card->root, text, sizeof(text), PCI_DEVICE "/ras/%s",
				     card->address.text, file);

	if (got < 0 && attribute_failure().state == FACT_ABSENT)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		TEXT_FORMAT(name, "%s: ", kinds[i]);

		const char *at = strstr(text, name);

		TEXT_FORMAT(name, "amd_%s.%s", kinds[i], block);
		if (at || i == 0)
			tallies_set(&card->gpu->health.counters, name,
				    at ? attribute_number(0, at + strlen("ue: "))
				       : fact_unreadable());
	}
}

static void read_blocks(const struct card *card)
{
	struct file_names files = { 0 };

	sysroot_list(card->root, &files, PCI_DEVICE "/ras", card->address.text);
	LIST_EACH (file, &files) {
		const char *suffix = strstr(file->text, "_err_count");
		struct file_name block;

		TEXT_FORMAT(block.text, "%.*s", suffix ? (int)(suffix - file->text) : 0,
			    file->text);
		if (suffix)
			read_block(card, file->text, block.text);
		else if (text_after(file->text, "aca_"))
			read_block(card, file->text, text_after(file->text, "aca_"));
	}
	LIST_FREE(&files);
}

/* A line for each page ends in R (retired), P (pending) or F (could not be retired). */
static int count_page(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct gpu_health *health = context;
	const char *colon = strrchr(text_trim(line), ':');

	health->retired_pages.value += colon && strcmp(colon, ": R") == 0;
	health->pending_pages.value += colon && strcmp(colon, ": P") == 0;
	health->remap_failed.value |= colon && strcmp(colon, ": F") == 0;
	return 0;
}

/* The default has changed between drivers, and only debugfs shows which is in force. */
static struct fact read_page_limit(const struct card *card)
{
	struct fact limit =
		attribute_count(card->root, DEBUGFS "/%s/" PAGE_LIMIT, card->address.text);

	if (limit.state == FACT_ABSENT) {
		const struct fact number =
			accel_numbered_entry(card->root, card->gpu->pci, "drm", "card");

		if (fact_measured(number))
			limit = attribute_count(card->root, DEBUGFS "/%lld/" PAGE_LIMIT,
						(long long)number.value);
	}
	if (!fact_true(limit))
		limit = attribute_count(card->root,
					"sys/module/amdgpu/parameters/bad_page_threshold");
	return fact_true(limit) ? limit
				: scaled(card->gpu->health.memory_total_mib, MIB_FOR_A_BAD_PAGE);
}

static void read_bad_pages(const struct card *card)
{
	struct gpu_health *health = &card->gpu->health;

	health->retired_pages = health->pending_pages = health->remap_failed = fact_of(0);
	if (sysroot_read_lines(card->root, count_page, health, PCI_DEVICE "/ras/gpu_vram_bad_pages",
			       card->address.text) < 0)
		health->retired_pages = health->pending_pages = health->remap_failed =
			attribute_failure();
	if (fact_true(health->retired_pages))
		health->page_limit = read_page_limit(card);
}

/* A line for each power level: "0: 2.5GT/s, x1 310Mhz". */
static bool has_levels_of_several_widths(const struct card *card)
{
	struct note levels;
	const char *first = strstr(read_text(card, "pp_dpm_pcie", &levels), ", x");

	for (const char *at = first; at; at = strstr(at + 1, ", x"))
		if (strtol(at + strlen(", x"), NULL, 10) != strtol(first + strlen(", x"), NULL, 10))
			return true;
	return false;
}

static void read_temperatures(const struct card *card)
{
	enum { MOST_SENSORS = 4 };
	struct gpu_health *health = &card->gpu->health;
	struct file_names monitors = { 0 };
	char file[NAME_MAX * 2];
	struct note label;

	sysroot_list(card->root, &monitors, PCI_DEVICE "/hwmon", card->address.text);
	for (int sensor = 1; monitors.count && sensor <= MOST_SENSORS; sensor++) {
		TEXT_FORMAT(file, "hwmon/%s/temp%d_label", monitors.items[0].text, sensor);

		const char *name = read_text(card, file, &label);
		const bool is_memory = strcmp(name, "mem") == 0;

		if (!is_memory && strcmp(name, "junction") != 0)
			continue;
		TEXT_FORMAT(file, "hwmon/%s/temp%d_input", monitors.items[0].text, sensor);
		*(is_memory ? &health->memory_temperature : &health->temperature) =
			scaled(read_count(card, file), 1000);
		TEXT_FORMAT(file, "hwmon/%s/temp%d_crit", monitors.items[0].text, sensor);
		*(is_memory ? &health->memory_operating_temperature
			    : &health->slowdown_temperature) = scaled(read_count(card, file), 1000);
	}
	LIST_FREE(&monitors);
}

static void read_metrics(const struct card *card, struct facts *part)
{
	char bytes[4096];
	const int got = sysroot_read(card->root, bytes, sizeof(bytes), PCI_DEVICE "/gpu_metrics",
				     card->address.text);

	if (got >= 4 && !gpu_metrics_parse((unsigned char *)bytes, (size_t)got, &card->gpu->health))
		facts_note(part,
			   "throttling was not read from revision %d.%d of amdgpu's gpu_metrics",
			   bytes[2], bytes[3]);
}

static struct fact if_valid(struct fact fact, int64_t most)
{
	return fact_true(fact) && fact.value <= most ? fact : fact_absent();
}

static struct fact read_sensor(const struct card *card, const char *monitor, const char *name)
{
	char file[NAME_MAX * 2];

	TEXT_FORMAT(file, "hwmon/%s/%s", monitor, name);
	return read_count(card, file);
}

static struct fact read_power_limit(const struct card *card)
{
	struct file_names monitors = { 0 };
	struct fact microwatts = fact_absent();

	sysroot_list(card->root, &monitors, PCI_DEVICE "/hwmon", card->address.text);
	if (monitors.count)
		microwatts = read_sensor(card, monitors.items[0].text, "power1_cap");
	LIST_FREE(&monitors);
	return scaled(if_valid(scaled(microwatts, 1000), MOST_MILLIWATTS), 1000);
}

void amdgpu_read(const struct source *source, const struct gpu *known, struct gpu *gpu,
		 struct facts *part)
{
	struct gpu_health *health = &gpu->health;
	const struct card card = { source->root, pci_format(gpu->pci), gpu };
	struct note power;

	read_identity(&card);
	health->memory_total_mib = scaled(read_count(&card, "mem_info_vram_total"), 1 << 20);
	health->memory_used_mib = scaled(read_count(&card, "mem_info_vram_used"), 1 << 20);
	health->xgmi_peers = kfd_count_peers(source->root, source->facts, known);
	read_blocks(&card);
	read_bad_pages(&card);
	/* These would wake it. */
	if (strcmp(read_text(&card, "power/runtime_status", &power), "suspended") != 0) {
		read_temperatures(&card);
		read_metrics(&card, part);
		tallies_set(&health->counters, "pcie_replays",
			    read_count(&card, "pcie_replay_count"));
		health->utilization = read_count(&card, "gpu_busy_percent");
		health->memory_utilization = read_count(&card, "mem_busy_percent");
		if (source_wants_setting(source, fact_measured(source->config->gpu_power_limit_w)))
			health->power_limit_w = read_power_limit(&card);
		gpu->narrows_when_idle = has_levels_of_several_widths(&card);
	} else {
		gpu->narrows_when_idle = true;
	}
	if (known->kfd_nodes.count &&
	    (source->depth != DEPTH_JOB || source_wants_holders(source, gpu->pci)))
		health->processes_listed =
			kfd_list_processes(source->root, known, &health->processes);
	if (known->kfd_nodes.count && source->depth != DEPTH_JOB)
		health->ended_processes = count_ended_processes(source->root, &health->processes);
	if (fact_true(known->bound) || health->counters.count)
		health->access = fact_of(ACCESS_OK);
}

/* In hertz and microwatts. MI300 has only the present power, and MI200 and most Radeons only an
 * average. The second die of an MI250 has neither, nor a limit: the first speaks for both. */
static void sample_sensors(const struct card *card, const char *monitor, struct gpu_sample *sample)
{
	const struct fact average = read_sensor(card, monitor, "power1_average");
	const struct fact power =
		fact_true(average) ? average : read_sensor(card, monitor, "power1_input");

	sample->clock_mhz =
		if_valid(scaled(read_sensor(card, monitor, "freq1_input"), 1000000), FASTEST_MHZ);
	sample->power_mw = if_valid(scaled(power, 1000), MOST_MILLIWATTS);
	sample->power_limit_mw =
		if_valid(scaled(read_sensor(card, monitor, "power1_cap"), 1000), MOST_MILLIWATTS);
}

/* Of the RAS blocks only the memory controller is asked, as each question goes to the hardware.
 * The health run after a test reads the others. */
struct gpu_sample amdgpu_sample(const struct source *source, const struct gpu *gpu)
{
	struct gpu now = { .pci = gpu->pci };
	const struct card card = { source->root, pci_format(gpu->pci), &now };
	struct file_names monitors = { 0 };
	struct gpu_sample sample = { 0 };

	sysroot_list(card.root, &monitors, PCI_DEVICE "/hwmon", card.address.text);
	if (monitors.count)
		sample_sensors(&card, monitors.items[0].text, &sample);
	LIST_FREE(&monitors);
	read_temperatures(&card);
	sample.temperature = if_valid(now.health.temperature, HOTTEST);
	read_block(&card, "umc_err_count", "umc");
	if (!now.health.counters.count)
		read_block(&card, "aca_umc", "umc");
	sample.ecc_corrected =
		fact_or(tallies_get(&now.health.counters, "amd_ce.umc"), fact_absent());
	sample.ecc_uncorrected =
		fact_or(tallies_get(&now.health.counters, "amd_ue.umc"), fact_absent());
	return sample;
}
