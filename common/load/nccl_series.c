#include "load/nccl_series.h"

#include <string.h>

#include "base/text.h"
#include "load/nccl_tests.h"

#define ENTRY "collective_perf"

static int find(const struct load_request *request, struct error *err)
{
	char name[32];

	TEXT_FORMAT(name, "%s_perf", request->series->test);
	return tool_find(request->source, name, NCCL_TESTS_SOURCE, request->series->program, err);
}

static int take_usage_line(void *context, char *line, size_t length UNUSED,
			   struct error *err UNUSED)
{
	struct collective_series *series = context;

	for (const char *at = line; (at = strstr(at, "[-")); at++)
		if (at[2] && at[3] == ',' && !strchr(series->flags, at[2]))
			TEXT_APPEND(series->flags, "%c", at[2]);
	return 0;
}

static void read_usage(const struct source *source, struct collective_series *series)
{
	struct tool_run tool = { .entry = ENTRY, .on_line = take_usage_line, .context = series };

	words_add(&tool.argv, "%s", series->program);
	words_add(&tool.argv, "-h");
	tools_run_together(&tool, 1, source, source->config->probe.deadline_s);
	tool_free(&tool);
	series->has_read_usage = true;
}

static void add_flag(struct tool_run *tool, char letter, int64_t value)
{
	words_add(&tool->argv, "-%c", letter);
	words_add(&tool->argv, "%lld", (long long)value);
}

static void add_if_known(const struct collective_series *series, struct tool_run *tool,
			 struct words *left_out, char letter, const char *value)
{
	const bool known = strchr(series->flags, letter);

	words_add(known ? &tool->argv : left_out, "-%c", letter);
	if (known)
		words_add(&tool->argv, "%s", value);
}

static void build(const struct load_request *request, struct tool_run *tool, struct words *left_out)
{
	const struct collective_series *series = request->series;
	const int64_t *sizes = series->sizes;
	char cycles[24];

	TEXT_FORMAT(cycles, "%lld", (long long)series->cycles);
	words_add(&tool->argv, "%s", series->program);
	add_flag(tool, 'b', sizes[0]);
	add_flag(tool, 'e', sizes[series->count - 1]);
	add_flag(tool, 'f', series->count > 1 ? sizes[1] / sizes[0] : 2);
	add_flag(tool, 'g', (int64_t)request->count);
	words_split(&tool->argv, "-w 5 -n 20", " ");
	add_if_known(series, tool, left_out, 'N', cycles);
	add_flag(tool, 'c', 1);
	add_if_known(series, tool, left_out, 'I', "1");
	add_if_known(series, tool, left_out, 'z', "0");
	add_if_known(series, tool, left_out, 'd', "float");
	add_if_known(series, tool, left_out, 'o', "sum");
	add_if_known(series, tool, left_out, 'r', "0");
	load_show_gpus(request->source->facts, request->gpus, request->count, &tool->variables);
}

/* Some collectives round a size down to a multiple of the ranks, so a row goes to the first size
 * that is not below it. */
static void take_rows(const struct collective_run *table, const struct collective_series *series,
		      struct collective_rows *rows)
{
	LIST_EACH (row, &table->rows) {
		size_t size = 0;

		while (size + 1 < series->count && series->sizes[size] < row->bytes)
			size++;
		*LIST_APPEND(rows) = (struct collective_row){ series->sizes[size], row->busbw };
	}
}

static void measure(const struct load_request *request, struct load_result *result)
{
	const struct source *source = request->source;
	struct collective_series *series = request->series;
	struct tool_run tool = { .entry = ENTRY };
	struct collective_output output;

	if (!series->has_read_usage)
		read_usage(source, series);
	collective_expect(&tool, &output);
	build(request, &tool, &result->series.left_out);
	words_add(&result->series.command, "%s", tool.variables.items[0]);
	LIST_EACH (word, &tool.argv)
		words_add(&result->series.command, "%s", *word);
	tools_run_together(&tool, 1, source,
			   source->config->probe.deadline_s * (1 + series->cycles / 20));
	result->measured = collective_read(&tool, &output, request->count);
	if (result->measured.end == LOAD_OK) {
		const struct collective_run *table = output.benchmarks.collectives.items;

		take_rows(table, series, &result->sizes);
		TEXT_COPY(result->version, table->version);
		result->series.cycles = strchr(series->flags, 'N') ? series->cycles : 1;
	}
	benchmarks_free(&output.benchmarks);
	tool_free(&tool);
}

const struct load_engine nccl_series_engine = { NCCL_TESTS_ENGINE, find, measure };
