#include "parse/smi_fields.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "model/pcie.h"
#include "parse/format.h"
#include "parse/worse.h"

/* The lower bit of each field of the fabric's mask. */
#define CONDITIONS_HOLD 0x55

enum reading {
	READ_TEXT,
	READ_NUMBER,
	READ_FLAG,       /* true wins, where several fields share one fact */
	READ_BIT,        /* sets `number` in a mask */
	READ_CONDITION,  /* sets the field at bit `number` of the fabric's mask */
	READ_RESET_FLAG, /* means the recovery action `number` */
	READ_WORD,       /* its position in `words`, counted from `number` */
	READ_RECOVERY,
	READ_FABRIC_STATUS,
	READ_ECC,
	READ_CORRECTED,
	READ_REPLAYS,
	READ_RETIRED,
};

struct smi_field {
	const char *headings; /* NULL where the key is unambiguous */
	const char *keys;     /* the text form's spellings, then the XML form's */
	enum reading reading;
	size_t offset;
	size_t size;
	int64_t number;
	const char *const *words;
};

static const char *const compute_modes[] = { "default", "exclusive_thread", "prohibited",
					     "exclusive_process", NULL };
static const char *const fabric_states[] = { "not_started", "in_progress", "completed", NULL };
static const char *const fabric_healths[] = { "healthy", "unhealthy", "limited_capacity", NULL };

#define AT(member) .offset = offsetof(struct gpu, member), .size = sizeof(((struct gpu *)0)->member)
#define SLOWDOWN_KEYS(name) name " clocks_event_reason_" name " clocks_throttle_reason_" name

static const struct smi_field gpu_fields[] = {
	{ NULL, "product_name", READ_TEXT, AT(model) },
	{ NULL, "gpu_uuid uuid", READ_TEXT, AT(uuid) },
	{ NULL, "serial_number serial", READ_TEXT, AT(serial) },
	{ NULL, "vbios_version", READ_TEXT, AT(firmware) },
	{ NULL, "compute_cap", READ_TEXT, AT(compute_capability) },
	{ NULL, "module_id", READ_NUMBER, AT(module) },
	{ NULL, "persistence_mode", READ_FLAG, AT(health.persistence) },
	{ "fb_memory_usage", "total", READ_NUMBER, AT(health.memory_total_mib) },
	{ "fb_memory_usage", "used", READ_NUMBER, AT(health.memory_used_mib) },
	{ "volatile", "dram_correctable sram_correctable", READ_CORRECTED, AT(health.counters) },
	{ NULL, "replays_since_reset replay_counter", READ_REPLAYS, AT(health.counters) },
	{ NULL, "minor_number", READ_NUMBER, AT(minor) },
	{ "mig_mode", "current current_mig", READ_FLAG, AT(health.mig) },
	{ "ecc_mode", "current current_ecc", READ_FLAG, AT(health.ecc_mode) },
	{ "gpu_power_readings gpu_ceiling_power_limit", "current_power_limit", READ_NUMBER,
	  AT(health.power_limit_w) },
	{ "power_readings", "enforced_power_limit", READ_NUMBER, AT(health.power_limit_w) },
	{ NULL, "gpu_recovery_action", READ_RECOVERY, AT(health.recovery) },
	{ NULL, "reset_required", READ_RESET_FLAG, AT(health.recovery), RECOVERY_RESET },
	{ NULL, "drain_and_reset_recommended", READ_RESET_FLAG, AT(health.recovery),
	  RECOVERY_DRAIN_AND_RESET },
	{ "volatile",
	  "dram_uncorrectable sram_uncorrectable sram_uncorrectable_parity "
	  "sram_uncorrectable_sec_ded sram_uncorrectable_secded",
	  READ_ECC, AT(health.ecc_uncorrected) },
	{ "double_bit", "total", READ_ECC, AT(health.ecc_uncorrected) },
	{ NULL, "sram_threshold_exceeded", READ_FLAG, AT(health.sram_threshold) },
	{ NULL, "channel_repair_pending tpc_repair_pending", READ_FLAG, AT(health.repair_pending) },
	{ NULL, "unrepairable_memory", READ_FLAG, AT(health.unrepairable) },
	{ "retired_pages", "single_bit_ecc double_bit_ecc", READ_RETIRED,
	  AT(health.retired_pages) },
	{ NULL, "retired_count", READ_RETIRED, AT(health.retired_pages) },
	{ "retired_pages", "pending_page_blacklist pending pending_blacklist pending_retirement",
	  READ_FLAG, AT(health.retirement_pending) },
	{ "remapped_rows", "pending remapped_row_pending", READ_FLAG, AT(health.remap_pending) },
	{ NULL, "remapping_failure_occurred remapped_row_failure", READ_FLAG,
	  AT(health.remap_failed) },
	{ "clocks_event_reasons clocks_throttle_reasons", SLOWDOWN_KEYS("hw_slowdown"), READ_BIT,
	  AT(health.slowdown), SLOWDOWN_HARDWARE },
	{ "clocks_event_reasons clocks_throttle_reasons", SLOWDOWN_KEYS("hw_thermal_slowdown"),
	  READ_BIT, AT(health.slowdown), SLOWDOWN_THERMAL },
	{ "clocks_event_reasons clocks_throttle_reasons", SLOWDOWN_KEYS("hw_power_brake_slowdown"),
	  READ_BIT, AT(health.slowdown), SLOWDOWN_POWER_BRAKE },
	{ NULL, "gpu_current_temp gpu_temp", READ_NUMBER, AT(health.temperature) },
	{ NULL, "gpu_slowdown_temp gpu_temp_slow_threshold", READ_NUMBER,
	  AT(health.slowdown_temperature) },
	{ NULL, "gpu_max_operating_temp gpu_temp_max_gpu_threshold", READ_NUMBER,
	  AT(health.operating_temperature) },
	{ NULL, "gpu_t_limit_temp gpu_current_t_limit_temp gpu_temp_tlimit", READ_NUMBER,
	  AT(health.margin) },
	{ NULL,
	  "gpu_slowdown_t_limit_temp gpu_slowdown_t_limit_temp_specification "
	  "gpu_temp_slow_tlimit_threshold",
	  READ_NUMBER, AT(health.slowdown_margin) },
	{ NULL, "memory_current_temp memory_temp", READ_NUMBER, AT(health.memory_temperature) },
	{ NULL, "memory_max_operating_temp gpu_temp_max_mem_threshold", READ_NUMBER,
	  AT(health.memory_operating_temperature) },
	{ NULL, "compute_mode", READ_WORD, AT(health.compute_mode), COMPUTE_DEFAULT,
	  compute_modes },
	{ "fabric", "state", READ_WORD, AT(health.fabric_state), FABRIC_NOT_STARTED,
	  fabric_states },
	{ "fabric", "status", READ_FABRIC_STATUS, AT(health.fabric_error) },
	{ "health", "summary", READ_WORD, AT(health.fabric_health), FABRIC_HEALTHY,
	  fabric_healths },
	{ "health", "bandwidth", READ_CONDITION, AT(health.fabric_mask),
	  FABRIC_BANDWIDTH_DEGRADED },
	{ "health", "route_recovery_in_progress", READ_CONDITION, AT(health.fabric_mask),
	  FABRIC_ROUTE_RECOVERING },
	{ "health", "route_unhealthy", READ_CONDITION, AT(health.fabric_mask),
	  FABRIC_ROUTE_UNHEALTHY },
	{ "health", "access_timeout_recovery", READ_CONDITION, AT(health.fabric_mask),
	  FABRIC_ACCESS_TIMED_OUT },
	{ "utilization", "gpu gpu_util", READ_NUMBER, AT(health.utilization) },
	{ "utilization", "memory memory_util", READ_NUMBER, AT(health.memory_utilization) },
	{ NULL, "performance_state", READ_NUMBER, AT(health.performance_state) },
};

struct name {
	char text[SMI_NAME_SIZE];
};

/* "GPU T.Limit Temp" and "[GPU requires reset]" become gpu_t_limit_temp and gpu_requires_reset. */
static struct name normalise(const char *text)
{
	struct name name = { "" };
	size_t length = 0;
	bool gap = false;

	for (; *text && length + 2 < sizeof(name.text); text++) {
		if (!isalnum((unsigned char)*text)) {
			gap = length > 0;
			continue;
		}
		if (gap)
			name.text[length++] = '_';
		name.text[length++] = (char)tolower((unsigned char)*text);
		gap = false;
	}
	return name;
}

static bool is_one_of(const struct name *name, const char *names)
{
	return text_has_word(names, " ", name->text);
}

/* The fact of a value that is not a number: what the tool could not read, or does not support. */
static struct fact read_failure(const struct name *word)
{
	return is_one_of(word, "unknown_error err error") ? fact_unreadable() : fact_absent();
}

static struct fact read_number(const char *value, const struct name *word)
{
	int64_t number = 0;

	if (!text_leading_integer(value + (value[0] == 'P'), &number))
		return read_failure(word);
	return number > INT32_MAX ? fact_of(INT32_MAX)
				  : fact_of(number < INT32_MIN ? INT32_MIN : number);
}

static struct fact read_flag(const struct name *word, int64_t if_true)
{
	if (is_one_of(word, "yes active enabled true 1"))
		return fact_of(if_true);
	return is_one_of(word, "no not_active disabled false 0") ? fact_of(0) : read_failure(word);
}

static struct fact read_condition(const struct name *word, int64_t first_bit)
{
	if (is_one_of(word, "true degraded"))
		return fact_of(INT64_C(1) << first_bit);
	return is_one_of(word, "false full") ? fact_of(INT64_C(2) << first_bit) : fact_absent();
}

static struct fact read_recovery(const struct name *word)
{
	if (is_one_of(word, "none"))
		return fact_of(RECOVERY_NONE);
	if (strstr(word->text, "reboot"))
		return fact_of(RECOVERY_REBOOT);
	if (strstr(word->text, "drain_and_reset"))
		return fact_of(RECOVERY_DRAIN_AND_RESET);
	if (strstr(word->text, "reset"))
		return fact_of(RECOVERY_RESET);
	if (strstr(word->text, "p2p"))
		return fact_of(RECOVERY_DRAIN_P2P);
	return text_after(word->text, "recover") ? fact_of(RECOVERY_OTHER) : read_failure(word);
}

static struct fact read_sum(int64_t *sum, struct fact term)
{
	if (!fact_measured(term) || term.value < 0)
		return term.state == FACT_UNREADABLE ? term : fact_absent();
	*sum += term.value;
	return fact_of(*sum);
}

static struct fact read_fact(struct smi_fields *fields, const struct smi_field *field,
			     const char *value)
{
	const struct name word = normalise(value);

	switch (field->reading) {
	case READ_FLAG:
		return read_flag(&word, 1);
	case READ_BIT:
	case READ_RESET_FLAG:
		return read_flag(&word, field->number);
	case READ_CONDITION:
		return read_condition(&word, field->number);
	case READ_WORD:
		if (text_index(field->words, word.text) < 0)
			return read_failure(&word);
		return fact_of(field->number + text_index(field->words, word.text));
	case READ_RECOVERY:
		return read_recovery(&word);
	case READ_FABRIC_STATUS:
		/* A value that was cut short is no failure. */
		if (is_one_of(&word, "n_a not_supported insufficient_permissions") || !word.text[0])
			return fact_absent();
		return fact_of(!text_after("success", word.text));
	case READ_ECC:
		return fields->in_volatile ? read_sum(&fields->ecc_sum, read_number(value, &word))
					   : fact_absent();
	case READ_CORRECTED:
		return read_sum(&fields->corrected_sum, read_number(value, &word));
	case READ_RETIRED:
		return read_sum(&fields->retired_sum, read_number(value, &word));
	default:
		return read_number(value, &word);
	}
}

/* Several fields feed one fact, and a MIG instance repeats its GPU's: the worse reading is kept. */
static void store(struct fact *fact, struct fact reading, const struct smi_field *field)
{
	const enum reading how = field->reading;

	if (reading.state == FACT_UNREADABLE && !fact_true(*fact))
		*fact = reading;
	if (!fact_measured(reading) || (fact->state == FACT_UNREADABLE && !reading.value))
		return;
	/* Of two outputs in one text, a condition that held in either is kept. */
	if (how == READ_CONDITION)
		*fact = fact_of((fact->value | reading.value) &
				~(((fact->value | reading.value) & CONDITIONS_HOLD) << 1));
	else if (how == READ_BIT)
		*fact = fact_of(fact->value | reading.value);
	else if (how == READ_NUMBER || how == READ_WORD)
		*fact = worse_reading(field->offset, *fact, reading);
	else
		*fact = fact_max(*fact, reading);
}

static void set_access(struct gpu *gpu, enum gpu_access access)
{
	if (gpu && (!fact_measured(gpu->health.access) || gpu->health.access.value == ACCESS_OK))
		gpu->health.access = fact_of(access);
}

struct gpu *smi_add_gpu(struct facts *facts, const struct gpu *key)
{
	struct gpu named = { .pci = key->pci,
			     .tool_index = key->tool_index,
			     .vendor = fact_of(VENDOR_NVIDIA) };

	TEXT_COPY(named.uuid, key->uuid);
	return facts_add_gpu_like(facts, &named);
}

static struct gpu *current_gpu(const struct smi_fields *fields)
{
	struct gpu key = { .pci = fields->gpu, .tool_index = fields->number };

	TEXT_COPY(key.uuid, fields->uuid);
	return smi_add_gpu(fields->facts, &key);
}

static bool has_header(const struct smi_fields *fields)
{
	return fields->gpu.known || fact_measured(fields->number) || fields->uuid[0];
}

int smi_fields_start_gpu(struct smi_fields *fields, const struct gpu *key, struct error *err)
{
	fields->gpu = key->pci;
	fields->number = key->tool_index;
	TEXT_COPY(fields->uuid, key->uuid);

	struct gpu *gpu = current_gpu(fields);

	if (!gpu)
		return error_set(err, "more than %d GPUs", MOST_DEVICES);
	fields->repeated_gpu |= fact_measured(gpu->health.access);
	fields->recognised = true;
	fields->in_volatile = false;
	set_access(gpu, ACCESS_OK);
	return 0;
}

void smi_fields_heading(struct smi_fields *fields, const char *heading)
{
	const struct name name = normalise(heading);

	if (is_one_of(&name, "volatile aggregate")) {
		fields->in_volatile = is_one_of(&name, "volatile");
		fields->ecc_sum = fields->corrected_sum = 0;
	}
	if (is_one_of(&name, "retired_pages"))
		fields->retired_sum = 0;
}

static const struct smi_field *find_field(const struct name *parent, const struct name *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(gpu_fields); i++)
		if (is_one_of(key, gpu_fields[i].keys) &&
		    (!gpu_fields[i].headings || is_one_of(parent, gpu_fields[i].headings)))
			return &gpu_fields[i];
	return NULL;
}

static void read_gpu_value(struct smi_fields *fields, const struct smi_field *field,
			   const char *value)
{
	const struct fact reading =
		field->reading == READ_TEXT ? fact_absent() : read_fact(fields, field, value);

	/* Without a header, only a health reading shows that the text is nvidia-smi's at all. */
	if (!has_header(fields) &&
	    (reading.state == FACT_ABSENT || field->offset < offsetof(struct gpu, health)))
		return;

	struct gpu *gpu = current_gpu(fields);

	if (!gpu)
		return;

	void *member = (char *)gpu + field->offset;

	fields->recognised = true;
	if (field->reading == READ_CORRECTED || field->reading == READ_REPLAYS)
		tallies_set(member,
			    field->reading == READ_REPLAYS ? "pcie_replays" : "ecc_corrected",
			    fact_measured(reading) ? reading : fact_absent());
	else if (field->reading != READ_TEXT)
		store(member, reading, field);
	else if (!strstr(value, "N/A") && strcasecmp(value, "Unknown Error") != 0)
		text_copy(member, field->size, value);
}

/* "Max" is what the GPU and its slot can do together. */
static void read_link_value(struct smi_fields *fields, bool is_width, const struct name *key,
			    struct fact number)
{
	const bool current = is_one_of(key, "current current_link_width current_link_gen");
	const bool most = is_one_of(key, "max max_link_width max_link_gen");
	struct link *link = (current || most) && fact_true(number)
				    ? facts_add_link(fields->facts, fields->gpu)
				    : NULL;

	if (!link)
		return;
	link->kind = DEVICE_GPU;
	pci_set_add(&link->serves, fields->gpu);
	if (is_width && current)
		link->width = fact_or(fact_min(link->width, number), number);
	else if (is_width)
		link->device_width = link->port_width = number;
	else if (current)
		link->speed_mts = pcie_speed_mts(number.value);
	else
		link->device_speed_mts = link->port_speed_mts = pcie_speed_mts(number.value);
}

bool smi_fields_value(struct smi_fields *fields, const char *heading, const char *key,
		      const char *value)
{
	const struct name name = normalise(key);
	const struct name word = normalise(value);
	const struct name parent = normalise(heading);
	const struct smi_field *field = find_field(&parent, &name);
	struct host *host = &fields->facts->host;

	/* A sick GPU gives these in place of any value. */
	if (is_one_of(&word, "gpu_requires_reset gpu_is_lost")) {
		fields->recognised = true;
		set_access(current_gpu(fields),
			   is_one_of(&word, "gpu_is_lost") ? ACCESS_LOST : ACCESS_NEEDS_RESET);
	} else if (field) {
		read_gpu_value(fields, field, value);
	} else if (fields->gpu.known &&
		   is_one_of(&parent, "link_width link_widths pcie_generation pcie_gen")) {
		read_link_value(fields, text_after(parent.text, "link_width"), &name,
				read_number(value, &word));
	} else if (is_one_of(&name, "attached_gpus")) {
		host->driver_gpus = read_number(value, &word);
		fields->recognised = true;
	} else if (is_one_of(&name, "driver_version kmd_version") &&
		   isdigit((unsigned char)value[0])) {
		TEXT_FORMAT(host->driver_version, "%.*s", (int)strspn(value, "0123456789."), value);
	} else if (is_one_of(&name, "cuda_version cuda_umd_version") &&
		   isdigit((unsigned char)value[0])) {
		struct name version;

		TEXT_FORMAT(version.text, "%.*s", (int)strspn(value, "0123456789."), value);
		facts_set_detail(fields->facts, "versions.cuda_driver", version.text);
	} else {
		return false;
	}
	return fields->recognised;
}

void smi_fields_all_errors(struct smi_fields *fields)
{
	fields->recognised = true;
	set_access(current_gpu(fields), ACCESS_ONLY_ERRORS);
}

static void complain_of_gpu(struct smi_fields *fields, const char *text)
{
	struct gpu key = { 0 };
	const char *number = text_after(text, "GPU");
	const char *after = number ? number + strspn(number, "0123456789") : "";

	if (text_after(after, ": "))
		key.tool_index = line_count(number);
	/* "GPU 0000:05:00.0: ...", "GPU0000:05:00.0: ..." or "GPU1: 0000:04:00.0: ..." */
	while (*text && !pci_parse_prefix(text, &key.pci))
		text++;
	if (strstr(text, "Permission") || strstr(text, "operating system"))
		facts_note(fields->facts, "nvidia-smi was not allowed to open a GPU");
	else
		set_access(smi_add_gpu(fields->facts, &key),
			   strstr(text, "is lost") ? ACCESS_LOST : ACCESS_NO_HANDLE);
}

bool smi_fields_complaint(struct smi_fields *fields, const char *line)
{
	const char *gpu = text_after(line, "Unable to determine the device handle for ");
	const char *nvml = text_after(line, "Failed to initialize NVML: ");
	const char *inforom = text_after(line, "WARNING: infoROM is corrupted at gpu ");
	struct host *host = &fields->facts->host;
	struct gpu key = { 0 };

	if (gpu) {
		complain_of_gpu(fields, gpu);
	} else if (inforom && pci_parse_prefix(inforom, &key.pci) &&
		   smi_add_gpu(fields->facts, &key)) {
		smi_add_gpu(fields->facts, &key)->health.inforom_corrupt = fact_of(true);
	} else if (nvml && strstr(nvml, "version mismatch")) {
		host->driver_fault = fact_of(DRIVER_MISMATCH);
	} else if ((nvml && strcasestr(nvml, "not loaded")) ||
		   text_after(line, "NVIDIA-SMI has failed because it couldn")) {
		host->driver_fault = fact_of(DRIVER_NOT_LOADED);
	} else if (nvml || text_after(line, "NVIDIA-SMI couldn't find libnvidia-ml")) {
		host->driver_fault = fact_or(host->driver_fault, fact_unreadable());
		TEXT_COPY(host->driver_trouble,
			  nvml ? nvml : "nvidia-smi does not find libnvidia-ml.so");
	} else if (strcmp(line, "No devices were found") == 0) {
		host->driver_fault = fact_of(DRIVER_FINDS_NO_GPU);
	} else {
		return false;
	}
	fields->recognised = true;
	return true;
}
