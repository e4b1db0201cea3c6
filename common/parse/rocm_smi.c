/* rocm-smi: its summary table, its "GPU[N] : KEY: VALUE" lines, its matrices and its JSON. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "parse/json_text.h"

#define BYTES_IN_MIB (1024LL * 1024)

struct rocm_text {
	struct fact number; /* of the GPU that the last line was about */
};

static struct gpu *find_gpu(struct facts *facts, struct fact number)
{
	return facts_add_gpu_like(
		facts, &(struct gpu){ .vendor = fact_of(VENDOR_AMD), .tool_index = number });
}

static struct fact in_mib(struct fact bytes)
{
	return fact_measured(bytes) ? fact_of(bytes.value / BYTES_IN_MIB) : bytes;
}

static void read_value(struct facts *facts, struct gpu *gpu, const char *key, const char *value)
{
	struct gpu_health *health = &gpu->health;
	const struct fact number = line_count(value);

	if (strcmp(value, "N/A") == 0)
		return;
	if (strcasecmp(key, "Card Series") == 0 || strcmp(key, "Device Name") == 0)
		TEXT_COPY(gpu->model, value);
	else if (strcmp(key, "PCI Bus") == 0)
		/* Its own numbers are not in PCI order. */
		facts->host.gpus_enumerated |= pci_parse(value, &gpu->pci);
	else if (strcmp(key, "Serial Number") == 0)
		TEXT_COPY(gpu->serial, value);
	else if (strcmp(key, "VBIOS version") == 0)
		TEXT_COPY(gpu->firmware, value);
	else if (strcmp(key, "Compute Partition") == 0 || strcmp(key, "Memory Partition") == 0)
		gpu_set_partition(gpu, value);
	else if (strcmp(key, "(Topology) Numa Node") == 0)
		gpu->numa = number;
	else if (strcmp(key, "Temperature (Sensor junction) (C)") == 0)
		health->temperature = fact_max(number, health->temperature);
	else if (strcmp(key, "Temperature (Sensor memory) (C)") == 0)
		health->memory_temperature = fact_max(number, health->memory_temperature);
	else if (strcmp(key, "VRAM Total Memory (B)") == 0)
		health->memory_total_mib = in_mib(number);
	else if (strcmp(key, "VRAM Total Used Memory (B)") == 0)
		health->memory_used_mib = in_mib(number);
	else if (strcmp(key, "PCIe Replay Count") == 0)
		tallies_set(&health->counters, "pcie_replays", number);
}

static bool read_summary_row(struct facts *facts, const char *line)
{
	static struct pattern row = {
		.source = "^(?<index>\\d+) (?:.*? )?(?<degrees>\\d+)\\.\\d\\W*[Cc] \\S+ "
			  "(?:(?<memory>NPS\\d|N/A), (?<compute>[\\w/]+)(?:, (?<part>\\d+))? )?.*%"
	};

	if (!pattern_matches(&row, line))
		return false;
	/* Each partition of a GPU has a row. */
	if (fact_true(line_count(pattern_capture(&row, "part").text)))
		return true;

	struct gpu *gpu = find_gpu(facts, line_count(line));

	if (gpu) {
		gpu->health.temperature = line_count(pattern_capture(&row, "degrees").text);
		gpu_set_partition(gpu, pattern_capture(&row, "compute").text);
		gpu_set_partition(gpu, pattern_capture(&row, "memory").text);
	}
	return true;
}

/* Of the matrices only the link types tell anything: no direct link is normal. */
static bool read_matrix_row(struct facts *facts, const char *line)
{
	static struct pattern row = { .source = "GPU\\d+(?: (?:[\\d-]+|N/A|XGMI|PCIE))+",
				      .anchor = PATTERN_WHOLE };
	struct gpu *gpu = pattern_matches(&row, line)
				  ? find_gpu(facts, line_count(line + strlen("GPU")))
				  : NULL;
	int64_t peers = 0;

	for (const char *at = line; (at = strstr(at, "XGMI")); at++)
		peers++;
	if (gpu && peers)
		gpu->health.xgmi_peers = fact_of(peers);
	return gpu != NULL;
}

/* A row of --showrasinfo, under its GPU's heading. */
static bool read_ras_row(struct facts *facts, const struct rocm_text *text, char *line)
{
	static struct pattern row = { .source = "\\w+ ENABLED (?<ce>\\d+) (?<ue>\\d+)",
				      .anchor = PATTERN_WHOLE };
	struct gpu *gpu = fact_measured(text->number) && pattern_matches(&row, line)
				  ? find_gpu(facts, text->number)
				  : NULL;
	char block[TALLY_NAME_SIZE / 2] = "";
	char name[TALLY_NAME_SIZE];

	for (size_t i = 0; gpu && line[i] != ' ' && i + 1 < sizeof(block); i++)
		block[i] = (char)tolower((unsigned char)line[i]);
	for (size_t i = 0; gpu && i < 2; i++) {
		const char *kind = i ? "ue" : "ce";

		TEXT_FORMAT(name, "amd_%s.%s", kind, block);
		tallies_set(&gpu->health.counters, name,
			    line_count(pattern_capture(&row, kind).text));
	}
	return gpu != NULL;
}

static bool opens(const char *line)
{
	return text_after(line, "GPU[") ||
	       (line[0] == '=' && strstr(line, "ROCm System Management Interface"));
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct rocm_text *text = state;
	const char *number = text_after(line, "GPU[");
	const char *driver = text_after(line, "Driver version: ");
	char *key = strstr(line, ": ");

	if (number && key && fact_measured(line_count(number))) {
		struct gpu *gpu = find_gpu(context->facts, text->number = line_count(number));
		const char *value = line_split(key += 2);

		if (gpu && value)
			read_value(context->facts, gpu, key, value);
	} else if (driver) {
		facts_set_detail(context->facts, "versions.amdgpu", driver);
	} else if (!read_matrix_row(context->facts, line) &&
		   !read_ras_row(context->facts, text, line) &&
		   !read_summary_row(context->facts, line)) {
		return false;
	}
	return context->recognised = true;
}

const struct format rocm_smi_format = { "rocm-smi", sizeof(struct rocm_text), opens, read_line,
					NULL };

bool rocm_smi_read_json(struct facts *facts, json_t *document)
{
	bool any = false;

	for (void *at = json_object_iter(document); at; at = json_object_iter_next(document, at)) {
		const char *number = text_after(json_object_iter_key(at), "card");
		json_t *card = json_object_iter_value(at);
		struct gpu *gpu =
			number && fact_measured(line_count(number)) && json_is_object(card)
				? find_gpu(facts, line_count(number))
				: NULL;

		any |= gpu != NULL;
		for (void *key = json_object_iter(card); gpu && key;
		     key = json_object_iter_next(card, key))
			if (json_is_string(json_object_iter_value(key)))
				read_value(facts, gpu, json_object_iter_key(key),
					   json_string_value(json_object_iter_value(key)));
	}
	return any;
}
