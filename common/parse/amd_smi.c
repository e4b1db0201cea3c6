/* amd-smi's static, metric, process and bad-pages, as text or JSON. Both are keys under headings.
 */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "parse/json_text.h"
#include "parse/worse.h"

#define KEY_SIZE 64
#define DEEPEST 16

struct amd_text {
	struct gpu gpu; /* the section being read; it has no number outside one */
	char heading[KEY_SIZE];
	char pid[TALLY_NAME_SIZE];
	bool has_values;
};

#define HEALTH(member) offsetof(struct gpu_health, member)
static const struct {
	const char *heading; /* NULL for any */
	const char *key;
	size_t offset;
} numbers[] = {
	{ "TEMPERATURE", "HOTSPOT", HEALTH(temperature) },
	{ "TEMPERATURE", "MEM", HEALTH(memory_temperature) },
	{ NULL, "SLOWDOWN_HOTSPOT_TEMPERATURE", HEALTH(slowdown_temperature) },
	{ NULL, "SLOWDOWN_VRAM_TEMPERATURE", HEALTH(memory_operating_temperature) },
	{ NULL, "BAD_PAGE_THRESHOLD", HEALTH(page_limit) },
	{ NULL, "TOTAL_VRAM", HEALTH(memory_total_mib) },
	{ "VRAM", "SIZE", HEALTH(memory_total_mib) },
	{ NULL, "USED_VRAM", HEALTH(memory_used_mib) },
};

static const char *const counters[][2] = {
	{ "TOTAL_UNCORRECTABLE_COUNT", "amd_ue" },
	{ "TOTAL_CORRECTABLE_COUNT", "amd_ce" },
	{ "TOTAL_DEFERRED_COUNT", "amd_de" },
	{ "REPLAY_COUNT", "pcie_replays" },
	{ "PROCHOT_ACCUMULATED", "amd_prochot" },
	{ "SOCKET_THERMAL_ACCUMULATED", "amd_thermal" },
	{ "VR_THERMAL_ACCUMULATED", "amd_thermal" },
	{ "HBM_THERMAL_ACCUMULATED", "amd_thermal" },
};

static bool is(const char *word, const char *words)
{
	return text_has_word(words, " ", word);
}

static struct fact read_mib(const char *value)
{
	int64_t thousandths = 0;
	const char *unit = text_leading_thousandths(value, &thousandths);
	const double amount = (double)thousandths / 1000;

	if (!unit || strstr(unit, "MB"))
		return fact_of((int64_t)amount);
	if (strstr(unit, "GB"))
		return fact_of((int64_t)(amount > INT32_MAX ? INT32_MAX : amount * 1024));
	return fact_of((int64_t)(amount / (strstr(unit, "KB") ? 1024 : 1024 * 1024)));
}

/* The totals come first, and keep only what no block accounts for. */
static void read_block_count(struct amd_text *text, const char *key, struct fact count)
{
	struct tallies *all = &text->gpu.health.counters;
	const char *total = key[0] == 'U' ? "amd_ue" : key[0] == 'D' ? "amd_de" : "amd_ce";
	const struct fact rest = tallies_get(all, total);
	char name[TALLY_NAME_SIZE];

	TEXT_FORMAT(name, "%s.%s", total, text->heading);
	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	tallies_set(all, name, count);
	if (fact_measured(rest))
		tallies_set(all, total,
			    fact_of(rest.value > count.value ? rest.value - count.value : 0));
}

static void read_pages(struct gpu_health *health, const char *key, const char *value)
{
	if (strcmp(key, "BAD_PAGE_THRESHOLD_EXCEEDED") == 0 && is(value, "True False")) {
		health->page_limit_passed = fact_of(value[0] == 'T');
	} else if ((strcmp(key, "STATUS") == 0 && is(value, "RESERVED PENDING UNRESERVABLE")) ||
		   (is(key, "RETIRED PENDING UN_RES") && text_after(value, "No bad pages"))) {
		health->retired_pages = fact_of(health->retired_pages.value + (value[0] == 'R'));
		health->pending_pages = fact_of(health->pending_pages.value + (value[0] == 'P'));
		health->remap_failed = fact_of(health->remap_failed.value || value[0] == 'U');
	}
}

/* The power and utilisation limits are reached by healthy GPUs, even idle ones. */
static void read_violation(struct gpu_health *health, const char *key, const char *value)
{
	const bool prochot = strcmp(key, "PROCHOT_VIOLATION_STATUS") == 0;
	const bool active = is(value, "ACTIVE True");
	const int64_t bit = prochot ? SLOWDOWN_HARDWARE : SLOWDOWN_WARM;

	if ((prochot || is(key, "SOCKET_THERMAL_VIOLATION_STATUS VR_THERMAL_VIOLATION_STATUS "
				"HBM_THERMAL_VIOLATION_STATUS")) &&
	    strcmp(value, "N/A") != 0)
		health->slowdown = fact_of(health->slowdown.value | (active ? bit : 0));
}

static void read_identity(struct facts *facts, struct amd_text *text, const char *key,
			  const char *value)
{
	struct gpu *gpu = &text->gpu;

	if (strcmp(key, "BDF") == 0)
		pci_parse(value, &gpu->pci);
	else if (strcmp(key, "MARKET_NAME") == 0)
		TEXT_COPY(gpu->model, value);
	else if (strcmp(key, "PRODUCT_SERIAL") == 0 && strcmp(value, "0") != 0)
		TEXT_COPY(gpu->serial, value);
	else if (strcmp(key, "OAM_ID") == 0)
		gpu->module = line_count(value);
	else if (strcmp(key, "PART_NUMBER") == 0 && is(text->heading, "VBIOS IFWI"))
		TEXT_COPY(gpu->firmware, value);
	else if (is(key, "COMPUTE_PARTITION ACCELERATOR_PARTITION MEMORY_PARTITION"))
		gpu_set_partition(gpu, value);
	else if (strcmp(key, "NODE") == 0 && strcmp(text->heading, "NUMA") == 0)
		gpu->numa = line_count(value);
	else if (strcmp(key, "VERSION") == 0 && strcmp(text->heading, "DRIVER") == 0 &&
		 isdigit((unsigned char)value[0]))
		facts_set_detail(facts, "versions.amdgpu", value);
}

static void read_value(struct facts *facts, struct amd_text *text, const char *key,
		       const char *value)
{
	struct gpu_health *health = &text->gpu.health;
	const struct fact count = line_count(value);

	text->has_values = true;
	if (strcmp(value, "N/A") == 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (strcmp(key, numbers[i].key) == 0 &&
		    (!numbers[i].heading || strcmp(text->heading, numbers[i].heading) == 0))
			*(struct fact *)((char *)health + numbers[i].offset) = count;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (strcmp(key, counters[i][0]) == 0)
			tallies_add(&health->counters, counters[i][1], count);
	if (is(key, "UNCORRECTABLE_COUNT CORRECTABLE_COUNT DEFERRED_COUNT"))
		read_block_count(text, key, count);
	if (strcmp(key, "PID") == 0 && fact_measured(count)) {
		TEXT_COPY(text->pid, value);
		tallies_set(&health->processes, text->pid, fact_of(0));
	}
	if (is(key, "VRAM_MEM MEM_USAGE") && text->pid[0] &&
	    !fact_true(tallies_get(&health->processes, text->pid)))
		tallies_set(&health->processes, text->pid, read_mib(value));
	read_pages(health, key, value);
	read_violation(health, key, value);
	read_identity(facts, text, key, value);
}

/* Returns whether the section before held anything. */
static bool start_section(struct facts *facts, struct amd_text *text, struct fact number)
{
	const bool whole = fact_measured(text->gpu.tool_index) && text->has_values;
	const struct gpu *earlier = whole ? facts_add_gpu_like(facts, &text->gpu) : NULL;

	if (earlier) {
		worse_keep(&text->gpu, earlier);
		facts_tell_gpu(facts, &text->gpu);
	}
	*text = (struct amd_text){ .gpu = { .vendor = fact_of(VENDOR_AMD), .tool_index = number } };
	return whole;
}

static bool opens(const char *line)
{
	const char *number = text_after(line, "GPU: ");
	int64_t ignored = 0;

	return number && text_to_integer(number, &ignored);
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct amd_text *text = state;
	const char *value = line_split(line);

	if (!value || line[strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ ")])
		return false;
	if (is(line, "GPU CPU CORE") && fact_measured(line_count(value)))
		context->recognised |= start_section(
			context->facts, text, line[0] == 'G' ? line_count(value) : fact_absent());
	else if (value[0])
		read_value(context->facts, text, line, value);
	else
		TEXT_COPY(text->heading, line);
	return true;
}

static void finish(struct parse_context *context, void *state)
{
	context->recognised |= start_section(context->facts, state, fact_absent());
}

const struct format amd_smi_format = { "amd-smi", sizeof(struct amd_text), opens, read_line,
				       finish };

/* A value is a string, a number, a boolean, or a number with its unit. */
static bool spell_json(const json_t *value, struct note *out)
{
	const char *unit = json_string_value(json_object_get(value, "unit"));

	if (unit)
		value = json_object_get(value, "value");
	if (json_is_string(value))
		TEXT_COPY(out->text, json_string_value(value));
	else if (json_is_number(value))
		TEXT_FORMAT(out->text, "%.15g%s%s", json_number_value(value), unit ? " " : "",
			    unit ? unit : "");
	else if (json_is_boolean(value))
		TEXT_COPY(out->text, json_is_true(value) ? "True" : "False");
	else
		return false;
	return true;
}

static void walk_json(struct facts *facts, struct amd_text *text, const char *heading, json_t *node,
		      int depth)
{
	for (size_t i = 0; depth < DEEPEST && i < json_array_size(node); i++)
		walk_json(facts, text, heading, json_array_get(node, i), depth + 1);
	for (void *at = json_object_iter(node); at && depth < DEEPEST;
	     at = json_object_iter_next(node, at)) {
		char key[KEY_SIZE];
		struct note value;

		TEXT_COPY(key, json_object_iter_key(at));
		for (char *letter = key; *letter; letter++)
			*letter = (char)toupper((unsigned char)*letter);
		TEXT_COPY(text->heading, heading);
		if (!spell_json(json_object_iter_value(at), &value))
			walk_json(facts, text, key, json_object_iter_value(at), depth + 1);
		else if (depth || strcmp(key, "GPU") != 0)
			read_value(facts, text, key, value.text);
	}
}

static bool has_section(const json_t *gpu)
{
	static const char *const sections[] = { "asic",         "bus",       "ras",
						"process_list", "ecc",       "ecc_blocks",
						"temperature",  "throttle",  "usage",
						"retired",      "partition", "mem_usage" };

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (json_object_get(gpu, sections[i]))
			return json_is_integer(json_object_get(gpu, "gpu"));
	return false;
}

bool amd_smi_read_json(struct facts *facts, json_t *document)
{
	json_t *gpus = json_is_array(document) ? document : json_object_get(document, "gpu_data");
	struct amd_text text = { .has_values = false };
	bool any = false;

	for (size_t i = 0; i < json_array_size(gpus); i++) {
		json_t *gpu = json_array_get(gpus, i);

		if (!has_section(gpu))
			continue;
		any |= start_section(facts, &text,
				     fact_of(json_integer_value(json_object_get(gpu, "gpu"))));
		walk_json(facts, &text, "", gpu, 0);
	}
	return start_section(facts, &text, fact_absent()) || any;
}
