/* The table of plain `nvidia-smi`, which has two or three rows for each GPU. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"
#include "parse/smi_fields.h"

struct table {
	struct smi_fields fields;
	bool after_first_row;
};

static struct pattern first = {
	.source = "^\\| (?<index>\\d+) (?<model>[^|]+) (?<persistence>On|Off|ERR!|N/A) ?\\| "
		  "(?<pci>[[:xdigit:]:.]+) [^|]*\\| (?<ecc>\\S+) \\|"
};

/* The temperature, the performance state and the power. A sound GPU may lack a fan's or a power
 * sensor's reading. */
static struct pattern all_errors = { .source = "^\\| ?(?:ERR!|N/A) ERR! ERR! (?:ERR!|N/A) ?/" };

/* People paste the rows without their banner. */
static bool opens(const char *line)
{
	return line[0] == '|' &&
	       (text_after(line, "| NVIDIA-SMI ") || pattern_matches(&first, line) ||
		pattern_matches(&all_errors, line));
}

static void read_first_row(struct parse_context *context, struct smi_fields *fields,
			   const struct pattern *row)
{
	const struct capture model = pattern_capture(row, "model");
	const struct capture persistence = pattern_capture(row, "persistence");
	struct gpu key = { .tool_index = line_count(pattern_capture(row, "index").text) };

	pci_parse(pattern_capture(row, "pci").text, &key.pci);
	if (smi_fields_start_gpu(fields, &key, &context->failure) < 0)
		return;
	context->recognised = true;
	/* A name that is cut to fit must not replace a whole one. */
	if (!smi_add_gpu(context->facts, &key)->model[0])
		smi_fields_value(fields, "", "product_name", model.text);
	smi_fields_value(fields, "", "persistence_mode",
			 persistence.text[0] != 'O'   ? ""
			 : persistence.text[1] == 'n' ? "Yes"
						      : "No");
	smi_fields_heading(fields, "volatile");
	smi_fields_value(fields, "volatile", "dram_uncorrectable",
			 pattern_capture(row, "ecc").text);
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	static struct pattern second = { .source = "^\\| ?\\S+ (?<degrees>\\S+) [^|]*\\| ?"
						   "(?<used>\\d+)MiB / ?(?<total>\\d+)MiB" };
	static struct pattern versions = { .source = "Driver Version: (?<driver>\\S+)" };
	struct table *table = state;
	struct smi_fields *fields = &table->fields;
	const bool is_second = table->after_first_row && pattern_matches(&second, line);

	fields->facts = context->facts;
	if (pattern_matches(&all_errors, line)) {
		if (!table->after_first_row)
			*fields = (struct smi_fields){ .facts = context->facts };
		smi_fields_all_errors(fields);
		table->after_first_row = false;
		return context->recognised = true;
	}
	table->after_first_row = pattern_matches(&first, line);
	if (table->after_first_row) {
		read_first_row(context, fields, &first);
	} else if (is_second) {
		smi_fields_value(fields, "", "gpu_temp", pattern_capture(&second, "degrees").text);
		smi_fields_value(fields, "fb_memory_usage", "used",
				 pattern_capture(&second, "used").text);
		smi_fields_value(fields, "fb_memory_usage", "total",
				 pattern_capture(&second, "total").text);
	} else if (opens(line) && pattern_matches(&versions, line)) {
		smi_fields_value(fields, "", "driver_version",
				 pattern_capture(&versions, "driver").text);
	}
	return line[0] == '|';
}

const struct format smi_table_format = { "smi-table", sizeof(struct table), opens, read_line,
					 NULL };
