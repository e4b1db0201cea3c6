/* amd-smi's tables: its error records, its XGMI links, and what it prints without arguments. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

struct amd_table {
	struct gpu gpu; /* of the plain table, between its two rows */
};

static bool is_record_header(const char *line)
{
	return text_after(line, "timestamp gpu_id severity") != NULL;
}

static bool opens(const char *line)
{
	return is_record_header(line) || text_after(line, "XGMI LINK STATUS") ||
	       text_after(line, "LINK METRIC TABLE") || text_after(line, "| AMD-SMI ");
}

static struct gpu numbered_gpu(const struct pattern *row)
{
	struct gpu gpu = { .vendor = fact_of(VENDOR_AMD),
			   .tool_index = line_count(pattern_capture(row, "index").text) };

	pci_parse(pattern_capture(row, "pci").text, &gpu.pci);
	return gpu;
}

static void read_record(struct facts *facts, const struct pattern *row)
{
	const struct capture severity = pattern_capture(row, "severity");
	const struct gpu key = numbered_gpu(row);
	struct gpu *gpu = facts_add_gpu_like(facts, &key);
	const char *counter = strcasestr(severity.text, "uncorrected") ? "amd_de" : "amd_ce";

	if (gpu)
		tallies_add(&gpu->health.counters,
			    strcasecmp(severity.text, "fatal") == 0 ? "amd_fatal_records" : counter,
			    fact_of(1));
}

static void read_links(struct facts *facts, const struct pattern *row)
{
	const struct capture links = pattern_capture(row, "links");
	struct gpu gpu = numbered_gpu(row);
	struct gpu_health *health = &gpu.health;

	for (const char *at = links.text; *at; at++) {
		health->xgmi_links = fact_of(health->xgmi_links.value + (*at == 'U'));
		health->xgmi_down = fact_of(health->xgmi_down.value + (*at == 'D'));
	}
	facts_tell_gpu(facts, &gpu);
}

static bool read_plain_row(struct facts *facts, struct gpu *gpu, const char *line)
{
	static struct pattern first = {
		.source = "^\\| (?<pci>[[:xdigit:]:.]{12}) (?<model>[^|]+) \\| (?:\\d+ %|N/A) "
			  "(?<degrees>\\d+|N/A)(?: \\S*C)? (?<errors>\\S+) "
	};
	static struct pattern second = { .source = "^\\| (?<index>\\d+) \\S+ (?<module>\\S+) "
						   "(?<compute>\\w+)/(?<memory>\\w+) \\|.* "
						   "(?<used>\\d+)/(?<total>\\d+) MB" };

	if (pattern_matches(&first, line)) {
		*gpu = numbered_gpu(&first);
		TEXT_COPY(gpu->model, pattern_capture(&first, "model").text);
		gpu->health.temperature = line_count(pattern_capture(&first, "degrees").text);
		tallies_set(&gpu->health.counters, "amd_ue",
			    line_count(pattern_capture(&first, "errors").text));
	} else if (gpu->pci.known && pattern_matches(&second, line)) {
		gpu->tool_index = line_count(pattern_capture(&second, "index").text);
		gpu->module = line_count(pattern_capture(&second, "module").text);
		gpu_set_partition(gpu, pattern_capture(&second, "compute").text);
		gpu_set_partition(gpu, pattern_capture(&second, "memory").text);
		gpu->health.memory_used_mib = line_count(pattern_capture(&second, "used").text);
		gpu->health.memory_total_mib = line_count(pattern_capture(&second, "total").text);
	} else {
		return false;
	}
	facts_tell_gpu(facts, gpu);
	return true;
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	static struct pattern record = { .source = "^\\d{4}[-/]\\d\\d[-/]\\d\\d [\\d:]+ "
						   "(?<index>\\d+) (?<severity>[A-Za-z_-]+) " };
	static struct pattern links = {
		.source = "^GPU(?<index>\\d+) (?<pci>[[:xdigit:]:.]+)(?:(?<links>(?: "
			  "(?:[UDX]|SELF)){8})| \\d+ Gb/s)"
	};
	struct amd_table *table = state;

	if (pattern_matches(&record, line))
		read_record(context->facts, &record);
	else if (pattern_matches(&links, line))
		read_links(context->facts, &links);
	else if (!is_record_header(line) && !read_plain_row(context->facts, &table->gpu, line))
		return false;
	return context->recognised = true;
}

const struct format amd_tables_format = { "amd-tables", sizeof(struct amd_table), opens, read_line,
					  NULL };
