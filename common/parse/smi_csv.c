/* `nvidia-smi --query-gpu` and `--query-compute-apps` as CSV, by the names in its header. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "parse/format.h"
#include "parse/smi_fields.h"

#define MOST_COLUMNS 512
#define VOLATILE_ECC "ecc.errors.uncorrected.volatile."
#define CLOCK_EVENT(name) \
	"clocks_event_reasons." name " clocks_throttle_reasons." name, "clocks_event_reasons", name

/* What a column is called in `nvidia-smi -q`. Those without a heading are read here. */
static const struct column {
	const char *names;
	const char *heading;
	const char *key;
} columns[] = {
	{ "index", NULL, "index" },
	{ "pci.bus_id gpu_bus_id", NULL, "pci" },
	{ "uuid gpu_uuid", NULL, "uuid" },
	{ "pid", NULL, "pid" },
	{ "process_name", NULL, "process" },
	{ "used_gpu_memory used_memory", NULL, "held" },
	{ "clocks_event_reasons.active clocks_throttle_reasons.active", NULL, "events" },
	{ "name gpu_name", "", "product_name" },
	{ "serial gpu_serial", "", "serial" },
	{ "driver_version kmd_version", "", "driver_version" },
	{ "vbios_version", "", "vbios_version" },
	{ "compute_cap", "", "compute_cap" },
	{ "persistence_mode", "", "persistence_mode" },
	{ "gpu_recovery_action", "", "gpu_recovery_action" },
	{ "reset_status.reset_required", "", "reset_required" },
	{ "pstate", "", "performance_state" },
	{ "utilization.gpu", "utilization", "gpu" },
	{ "memory.total", "fb_memory_usage", "total" },
	{ "memory.used", "fb_memory_usage", "used" },
	{ "mig.mode.current", "mig_mode", "current" },
	{ "ecc.mode.current", "ecc_mode", "current" },
	{ "enforced.power.limit", "power_readings", "enforced_power_limit" },
	{ "temperature.gpu", "", "gpu_temp" },
	{ "temperature.memory", "", "memory_temp" },
	{ VOLATILE_ECC "total " VOLATILE_ECC "dram " VOLATILE_ECC "sram " VOLATILE_ECC
		       "device_memory",
	  "volatile", "dram_uncorrectable" },
	{ "ecc.errors.corrected.volatile.total", "volatile", "dram_correctable" },
	{ "ecc.errors.uncorrected.aggregate.sram.thresholdexceeded", "",
	  "sram_threshold_exceeded" },
	{ "retired_pages.single_bit_ecc.count retired_pages.sbe retired_pages.double_bit.count "
	  "retired_pages.dbe",
	  "", "retired_count" },
	{ "retired_pages.pending", "retired_pages", "pending" },
	{ "remapped_rows.pending", "remapped_rows", "pending" },
	{ "remapped_rows.failure", "", "remapped_row_failure" },
	{ CLOCK_EVENT("hw_slowdown") },
	{ CLOCK_EVENT("hw_thermal_slowdown") },
	{ CLOCK_EVENT("hw_power_brake_slowdown") },
	{ "pcie.link.gen.current", "pcie_gen", "current" },
	{ "pcie.link.gen.max", "pcie_gen", "max" },
	{ "pcie.link.width.current", "link_width", "current" },
	{ "pcie.link.width.max", "link_width", "max" },
	{ "fabric.state", "fabric", "state" },
	{ "fabric.status", "fabric", "status" },
	{ "fabric.health.summary", "health", "summary" },
};

struct csv {
	const struct column *header[MOST_COLUMNS];
	size_t width;
	int64_t rows;
	char *short_row; /* the last line, if it had too few cells */
};

struct cells {
	const char *items[MOST_COLUMNS];
	size_t count;
};

static const struct column *find_column(const char *title)
{
	char name[SMI_NAME_SIZE * 2];

	TEXT_FORMAT(name, "%.*s", (int)strcspn(title, " ,"), title);
	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (text_has_word(columns[i].names, " ", name))
			return &columns[i];
	return NULL;
}

/* "index, name" alone could head anybody's table. */
static bool opens(const char *line)
{
	static struct pattern titles = {
		.source = "(?<title>[A-Za-z][\\w.]*+(?: \\[[^],]*\\])?)(?: ?, ?(?&title))*+[ ,]*",
		.anchor = PATTERN_WHOLE
	};
	static struct pattern usual = { .source = "(?i)index ?, ?name ?, ?uuid" };

	if (!isalpha((unsigned char)line[0]) || !pattern_matches(&titles, line))
		return false;
	for (const char *at = line; *at; at += strspn(at, ", ")) {
		const size_t length = strcspn(at, ",");

		if (find_column(at) &&
		    (strcspn(at, "._") < length || pattern_matches(&usual, line)))
			return true;
		at += length;
	}
	return false;
}

static void split(char *line, struct cells *cells)
{
	for (char *cell; cells->count < MOST_COLUMNS && (cell = strsep(&line, ","));)
		cells->items[cells->count++] = text_trim(cell);
}

static size_t position_of(const struct csv *csv, const char *key)
{
	size_t i = 0;

	while (i < csv->width && (!csv->header[i] || csv->header[i]->heading ||
				  strcmp(csv->header[i]->key, key) != 0))
		i++;
	return i;
}

static const char *cell_of(const struct csv *csv, const struct cells *cells, const char *key)
{
	const size_t i = position_of(csv, key);

	return i < csv->width && i < cells->count ? cells->items[i] : "";
}

static void read_process(const struct csv *csv, struct cells *cells, struct gpu *gpu)
{
	const size_t name = position_of(csv, "process");
	const size_t commas = cells->count - csv->width;

	/* A user may put commas in a process's name. */
	for (size_t i = name + 1; i < csv->width; i++)
		cells->items[i] = cells->items[i + commas];
	if (fact_measured(line_count(cell_of(csv, cells, "pid"))))
		tallies_set(&gpu->health.processes, cell_of(csv, cells, "pid"),
			    fact_or(line_count(cell_of(csv, cells, "held")), fact_of(0)));
}

static void read_row(struct parse_context *context, struct csv *csv, struct cells *cells)
{
	const bool of_process = position_of(csv, "pid") < csv->width;
	const char *uuid = cell_of(csv, cells, "uuid");
	const char *events = cell_of(csv, cells, "events");
	struct smi_fields fields = { .facts = context->facts };
	struct gpu key = { .tool_index = line_count(cell_of(csv, cells, "index")) };

	pci_parse(cell_of(csv, cells, "pci"), &key.pci);
	TEXT_COPY(key.uuid, text_after(uuid, "GPU-") ? uuid : "");
	if (!of_process && !key.pci.known && !key.uuid[0])
		key.tool_index = fact_or(key.tool_index, fact_of(csv->rows));
	csv->rows++;
	if (smi_fields_start_gpu(&fields, &key, &context->failure) < 0)
		return;

	struct gpu *gpu = smi_add_gpu(context->facts, &key);

	context->recognised = true;
	if (of_process)
		read_process(csv, cells, gpu);
	if (text_after(events, "0x"))
		gpu->health.slowdown = fact_of((int64_t)(strtoull(events, NULL, 16) & UINT16_MAX));
	for (size_t i = 0; i < csv->width; i++) {
		const struct column *column = csv->header[i];

		if (!column || !column->heading)
			continue;
		smi_fields_heading(&fields,
				   strcmp(column->heading, "volatile") == 0 ? "volatile" : "");
		smi_fields_value(&fields, column->heading, column->key, cells->items[i]);
	}
}

/* As against a rule under the header, or other text with as many commas. */
static bool is_row(const struct csv *csv, const struct cells *cells)
{
	const char *index = cell_of(csv, cells, "index");
	int64_t number = 0;
	bool has_value = false;
	const size_t pid = position_of(csv, "pid");
	const size_t name = position_of(csv, "process");

	/* Commas in a process's name shift the cells after it. */
	if (cells->count > csv->width && name == csv->width)
		return false;
	if (pid < csv->width)
		return text_to_integer(
			cells->items[pid + (pid > name ? cells->count - csv->width : 0)], &number);
	for (size_t i = 0; i < cells->count && name == csv->width; i++)
		if (strstr(cells->items[i], ": "))
			return false;
	if (position_of(csv, "index") < csv->width)
		return (text_leading_integer(index, &number) &&
			!index[strspn(index, "0123456789.")]) ||
		       index[0] == '[';
	if (position_of(csv, "pci") < csv->width && !strpbrk(cell_of(csv, cells, "pci"), "[:"))
		return false;
	for (size_t i = 0; i < cells->count; i++)
		has_value |= cells->items[i][strspn(cells->items[i], "-=+:_ ")] != '\0';
	return has_value;
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct csv *csv = state;
	const bool is_header = opens(line);
	struct cells cells = { .count = 0 };
	struct smi_fields fields = { .facts = context->facts };

	free(csv->short_row);
	csv->short_row = NULL;
	if (smi_fields_complaint(&fields, line))
		return context->recognised = true;
	csv->short_row = must_allocate(strdup(line));
	split(line, &cells);
	if (is_header || cells.count >= csv->width) {
		free(csv->short_row);
		csv->short_row = NULL;
	}
	if (is_header) {
		*csv = (struct csv){ .width = cells.count };
		for (size_t i = 0; i < cells.count; i++)
			csv->header[i] = find_column(cells.items[i]);
		/* A GPU without processes has no row. */
		context->recognised |= position_of(csv, "pid") < csv->width;
		return true;
	}
	if (!csv->width || cells.count < csv->width || !is_row(csv, &cells))
		return false;
	read_row(context, csv, &cells);
	return true;
}

/* Text that is cut short ends in such a row, whose last cell may be cut too. */
static void finish(struct parse_context *context, void *state)
{
	struct csv *csv = state;
	struct cells cells = { .count = 0 };
	struct pci_address pci;

	if (csv->short_row)
		split(csv->short_row, &cells);
	if (cells.count > 2) {
		csv->width = --cells.count;
		if (pci_parse(cell_of(csv, &cells, "pci"), &pci) ||
		    text_after(cell_of(csv, &cells, "uuid"), "GPU-") ||
		    fact_measured(line_count(cell_of(csv, &cells, "index")))) {
			read_row(context, csv, &cells);
			facts_note(context->facts,
				   "a row of CSV is truncated, and was read only in part");
		}
	}
	free(csv->short_row);
}

const struct format smi_csv_format = { "smi-csv", sizeof(struct csv), opens, read_line, finish };
