/* probe sweep --full: six collectives, by world size and message size, over several cycles. */
#include "probe/matrix.h"

#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "load/nccl_tests.h"
#include "probe/progress.h"

#define ENTRY "collective_perf"

static const char *const tests[] = { "all_reduce", "all_gather", "reduce_scatter",
				     "broadcast",  "reduce",     "alltoall" };

/* One collective's program, and the commands that it is to run. */
struct series {
	struct probe_run *run;
	struct matrix *matrix;
	const char *test;
	char program[PATH_MAX];
	char flags[64]; /* the letters that its usage lists */
	int64_t gpus;
};

static void add_once(struct words *words, const char *word)
{
	if (word[0] && !words_have(words, word))
		words_add(words, "%s", word);
}

static int take_usage_line(void *context, char *line, size_t length UNUSED,
			   struct error *err UNUSED)
{
	struct series *series = context;

	for (const char *at = line; (at = strstr(at, "[-")); at++)
		if (at[2] && at[3] == ',' && !strchr(series->flags, at[2]))
			TEXT_APPEND(series->flags, "%c", at[2]);
	return 0;
}

static void read_flags(struct series *series)
{
	struct tool_run tool = { .entry = ENTRY, .on_line = take_usage_line, .context = series };

	words_add(&tool.argv, "%s", series->program);
	words_add(&tool.argv, "-h");
	tools_run_together(&tool, 1, &series->run->setup->source,
			   series->run->setup->config.probe.deadline_s);
	tool_free(&tool);
}

static void add_flag(struct tool_run *tool, char letter, int64_t value)
{
	words_add(&tool->argv, "-%c", letter);
	words_add(&tool->argv, "%lld", (long long)value);
}

/* Returns whether the build has it. */
static bool add_if_known(const struct series *series, struct tool_run *tool, char letter,
			 const char *value)
{
	const char flag[] = { '-', letter, '\0' };
	const bool known = strchr(series->flags, letter);

	if (known) {
		words_add(&tool->argv, "%s", flag);
		words_add(&tool->argv, "%s", value);
	} else {
		add_once(&series->matrix->left_out, flag);
	}
	return known;
}

static void build(const struct series *series, struct tool_run *tool, const int64_t *sizes,
		  size_t count)
{
	char cycles[24];

	TEXT_FORMAT(cycles, "%lld", (long long)series->run->options.cycles);
	words_add(&tool->argv, "%s", series->program);
	add_flag(tool, 'b', sizes[0]);
	add_flag(tool, 'e', sizes[count - 1]);
	add_flag(tool, 'f', count > 1 ? sizes[1] / sizes[0] : 2);
	add_flag(tool, 'g', series->gpus);
	words_split(&tool->argv, "-w 5 -n 20", " ");
	add_if_known(series, tool, 'N', cycles);
	add_flag(tool, 'c', 1);
	add_if_known(series, tool, 'I', "1");
	add_if_known(series, tool, 'z', "0");
	add_if_known(series, tool, 'd', "float");
	add_if_known(series, tool, 'o', "sum");
	add_if_known(series, tool, 'r', "0");
	load_show_gpus(&series->run->look.survey.facts, series->run->gpus.items,
		       (size_t)series->gpus, &tool->variables);
}

/* Some collectives round a size down to a multiple of the ranks, so a row goes to the first size
 * that is not below it. */
static void take_rows(const struct collective_run *table, const int64_t *sizes, size_t count,
		      struct collective_run *all)
{
	LIST_EACH (row, &table->rows) {
		size_t size = 0;

		while (size + 1 < count && sizes[size] < row->bytes)
			size++;
		*LIST_APPEND(&all->rows) = (struct collective_row){ sizes[size], row->busbw };
	}
}

static struct measurement run_once(const struct series *series, const int64_t *sizes, size_t count,
				   struct collective_run *all)
{
	const struct setup *setup = series->run->setup;
	struct tool_run tool = { .entry = ENTRY };
	struct collective_output output;
	struct words line = { 0 };

	collective_expect(&tool, &output);
	build(series, &tool, sizes, count);
	words_add(&line, "%s", tool.variables.items[0]);
	LIST_EACH (word, &tool.argv)
		words_add(&line, "%s", *word);

	char *command = words_join(&line, " ");

	add_once(&series->matrix->commands, command);
	tools_run_together(&tool, 1, &setup->source,
			   setup->config.probe.deadline_s * (1 + series->run->options.cycles / 20));

	const struct measurement measured = collective_read(&tool, &output, (size_t)series->gpus);

	if (measured.end == LOAD_OK) {
		take_rows(output.benchmarks.collectives.items, sizes, count, all);
		add_once(&series->matrix->versions, output.benchmarks.collectives.items->version);
	}
	series->run->stuck = tool.child.end == CHILD_STUCK;
	free(command);
	words_free(&line);
	benchmarks_free(&output.benchmarks);
	tool_free(&tool);
	return measured;
}

static void report_failure(const struct series *series, const struct measurement *measured)
{
	struct finding *finding = probe_find(
		series->run, measured->end == LOAD_NOT_RUN ? STATUS_UNKNOWN : STATUS_FAIL, NULL,
		"%s over %lld GPUs %s", series->test, (long long)series->gpus, measured->why);

	if (series->run->stuck && finding->status == STATUS_FAIL)
		finding->action = ACTION_REBOOT;
}

/* Without -N, the cycles are runs of their own. Returns whether all went well. */
static bool run_sizes(const struct series *series, const int64_t *sizes, size_t count)
{
	struct probe_run *run = series->run;
	const int64_t runs = strchr(series->flags, 'N') ? 1 : run->options.cycles;
	struct measurement measured = { .end = LOAD_OK };
	struct collective_run all = { .ranks = 0 };

	for (int64_t done = 0; done < runs && measured.end == LOAD_OK && probe_may_go_on(run);
	     done++) {
		progress_say("sweep: %s over %lld GPUs", series->test, (long long)series->gpus);
		measured = run_once(series, sizes, count, &all);
		if (measured.end != LOAD_OK && probe_may_go_on(run))
			measured = run_once(series, sizes, count, &all);
	}
	if (measured.end != LOAD_OK)
		report_failure(series, &measured);
	for (size_t i = 0; i < count; i++)
		if (collective_cell(&all, sizes[i]).samples)
			*LIST_APPEND(series->matrix) =
				(struct matrix_cell){ series->test, series->gpus,
						      collective_cell(&all, sizes[i]) };
	LIST_FREE(&all.rows);
	return measured.end == LOAD_OK;
}

/* One command covers sizes that rise by one whole factor. */
static size_t geometric_length(const int64_t *sizes, size_t count)
{
	size_t length = 1;

	while (length < count && sizes[length] % sizes[length - 1] == 0 &&
	       sizes[length] / sizes[length - 1] == sizes[1] / sizes[0])
		length++;
	return length;
}

static void run_series(struct series *series)
{
	const struct numbers *sizes = &series->run->options.sizes;
	const struct numbers *world_sizes = &series->run->options.world_sizes;
	bool well = true;

	read_flags(series);
	for (size_t world = 0; well && world < world_sizes->count; world++) {
		series->gpus = world_sizes->items[world];
		for (size_t at = 0, length = 0; well && at < sizes->count; at += length) {
			length = geometric_length(sizes->items + at, sizes->count - at);
			well = run_sizes(series, sizes->items + at, length);
		}
	}
}

/* Every count up to four, and after that the doubles. */
static void choose_world_sizes(struct numbers *world_sizes, int64_t gpus)
{
	const bool doubles = gpus > 4;

	for (int64_t count = 2; count < gpus; count += doubles ? count : 1)
		world_sizes->items[world_sizes->count++] = count;
	world_sizes->items[world_sizes->count++] = gpus;
}

void matrix_run(struct probe_run *run)
{
	struct probe_options *options = &run->options;
	struct matrix matrix = { 0 };

	if (!options->sizes.count)
		options->sizes = (struct numbers){ { MIB, 64 * MIB }, 2 };
	if (!options->world_sizes.count)
		choose_world_sizes(&options->world_sizes, (int64_t)run->gpus.count);
	for (size_t i = 0; i < ARRAY_SIZE(tests) && probe_may_go_on(run); i++) {
		struct series series = { run, &matrix, tests[i] };
		char name[32];
		struct error err;

		TEXT_FORMAT(name, "%s_perf", tests[i]);
		if (tool_find(&run->setup->source, name, NCCL_TESTS_SOURCE, series.program, &err) <
		    0)
			probe_find(run, STATUS_WARN, NULL, "left out: %s", err.text);
		else
			run_series(&series);
	}
	matrix_report(&matrix, run);
	LIST_FREE(&matrix);
	words_free(&matrix.commands);
	words_free(&matrix.left_out);
	words_free(&matrix.versions);
}
