/* `nvidia-smi topo -m`. Its NICs may be named only in a legend below the matrix. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"
#include "parse/smi_fields.h"

#define MOST_COLUMNS 128
#define MOST_ROWS 64

struct matrix {
	char columns[MOST_COLUMNS][TALLY_NAME_SIZE];
	size_t width;
	bool has_gpu_numa;
	struct row {
		struct fact number;
		struct fact numa;
		struct fact distances[MOST_COLUMNS];
	} rows[MOST_ROWS];
	size_t height;
};

static bool opens(const char *line)
{
	return text_after(line, "GPU0 ") && strstr(line, "CPU Affinity");
}

static void read_header(struct matrix *matrix, char *line)
{
	matrix->has_gpu_numa = strstr(line, "GPU NUMA ID");
	matrix->width = matrix->height = 0;
	for (const char *word; matrix->width < MOST_COLUMNS && (word = strsep(&line, " ")) &&
			       strcmp(word, "CPU") != 0;
	     matrix->width++)
		TEXT_COPY(matrix->columns[matrix->width], word);
}

static void read_row(struct matrix *matrix, char *line)
{
	struct row *row = &matrix->rows[matrix->height++];
	const char *last[2] = { "", "" };
	size_t column = 0;

	*row = (struct row){ .number = line_count(strsep(&line, " ") + strlen("GPU")) };
	for (const char *word; (word = strsep(&line, " ")); column++) {
		const int affinity = text_index(affinity_names, strcmp(word, "SOC") ? word : "SYS");

		if (column < matrix->width && affinity >= 0)
			row->distances[column] = fact_of(affinity);
		last[1] = last[0];
		last[0] = word;
	}

	/* The CPU affinity before it may be an empty cell, so it is counted from the right. */
	int64_t numa = 0;

	if (column > matrix->width + 1 && text_to_integer(last[matrix->has_gpu_numa], &numa))
		row->numa = fact_of(numa);
}

static bool read_line(struct parse_context *context UNUSED, void *state, char *line)
{
	struct matrix *matrix = state;
	const char *number = text_after(line, "GPU");

	if (opens(line)) {
		read_header(matrix, line);
	} else if (number && fact_measured(line_count(number)) && strstr(line, " X") &&
		   matrix->height < MOST_ROWS) {
		read_row(matrix, line);
	} else if (text_after(line, "NIC")) {
		const char *name = line_split(line);

		for (size_t i = 0; name && name[0] && i < matrix->width; i++)
			if (strcmp(matrix->columns[i], line) == 0)
				TEXT_COPY(matrix->columns[i], name);
	} else {
		return false;
	}
	return true;
}

static void finish(struct parse_context *context, void *state)
{
	const struct matrix *matrix = state;

	for (const struct row *row = matrix->rows; row < matrix->rows + matrix->height; row++) {
		struct gpu *gpu =
			smi_add_gpu(context->facts, &(struct gpu){ .tool_index = row->number });

		if (!gpu)
			return;
		context->recognised = true;
		gpu->numa = fact_or(gpu->numa, row->numa);
		for (size_t i = 0; i < matrix->width; i++)
			if (!text_after(matrix->columns[i], "GPU"))
				gpu_set_distance(gpu, matrix->columns[i], row->distances[i]);
	}
}

const struct format smi_topo_format = { "smi-topo", sizeof(struct matrix), opens, read_line,
					finish };
