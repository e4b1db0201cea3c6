/* probe sweep --full: six collectives, by world size and message size, over several cycles. */
#include "base/size.h"
#include "check/benchmarks.h"
#include "load/nccl_series.h"
#include "load/runner.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/matrix_report.h"

static const char *const tests[] = { "all_reduce", "all_gather", "reduce_scatter",
				     "broadcast",  "reduce",     "alltoall" };

static void add_once(struct words *words, const char *word)
{
	if (word[0] && !words_have(words, word))
		words_add(words, "%s", word);
}

/* Adds its rows to `all`, and the cycles that it did to `done`. */
static struct measurement run_once(const struct load_request *request, struct sweep_matrix *matrix,
				   struct collective_run *all, int64_t *done)
{
	struct load_result result = { .measured.end = LOAD_NOT_RUN };

	nccl_series_engine.measure(request, &result);

	char *command = words_join(&result.series.command, " ");

	add_once(&matrix->commands, command);
	add_once(&matrix->versions, result.version);
	LIST_EACH (flag, &result.series.left_out)
		add_once(&matrix->left_out, *flag);
	LIST_EACH (row, &result.sizes)
		*LIST_APPEND(&all->rows) = *row;
	*done += result.series.cycles;
	free(command);
	load_result_free(&result);
	return result.measured;
}

/* Returns whether all went well. */
static bool run_cycles(struct probe_run *run, const struct load_request *request,
		       struct sweep_matrix *matrix)
{
	const struct evidence evidence =
		survey_evidence(&run->look.survey, run->setup, &run->look.state);
	const struct collective_series *series = request->series;
	struct measurement measured = { .end = LOAD_OK };
	struct collective_run all = { .ranks = 0 };
	int64_t done = 0;

	while (done < series->cycles && measured.end == LOAD_OK && probe_may_go_on(run)) {
		progress_say("sweep: %s over %zu GPUs", series->test, request->count);
		measured = run_once(request, matrix, &all, &done);
		if (measured.end != LOAD_OK && probe_may_go_on(run))
			measured = run_once(request, matrix, &all, &done);
	}
	collective_judge_series(&evidence, series->test, request->count, &measured,
				loads_are_stuck(), &run->findings);
	for (size_t i = 0; i < series->count; i++) {
		const struct cell cell = collective_cell(&all, series->sizes[i]);

		if (cell.samples)
			*LIST_APPEND(matrix) =
				(struct matrix_cell){ series->test, (int64_t)request->count, cell };
	}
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

static void run_collective(struct probe_run *run, const char *test, struct sweep_matrix *matrix)
{
	const struct source source = survey_source(&run->look.survey, run->setup, &run->look.state);
	const struct numbers *sizes = &matrix->sizes;
	struct collective_series series = { test, .cycles = matrix->cycles };
	struct load_request request = { &source, run->gpus.items, .series = &series };
	struct error err;
	bool well = nccl_series_engine.find(&request, &err) == 0;

	if (!well)
		probe_find(run, STATUS_WARN, NULL, "left out: %s", err.text);
	for (size_t world = 0; well && world < matrix->world_sizes.count; world++) {
		request.count = (size_t)matrix->world_sizes.items[world];
		for (size_t at = 0; well && at < sizes->count; at += series.count) {
			series.sizes = sizes->items + at;
			series.count = geometric_length(series.sizes, sizes->count - at);
			well = run_cycles(run, &request, matrix);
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
	const struct probe_options *options = &run->options;
	struct sweep_matrix matrix = { .world_sizes = options->world_sizes,
				       .sizes = options->sizes,
				       .cycles = options->cycles,
				       .gpu_model = run->gpus.items[0]->model };

	if (!matrix.sizes.count)
		matrix.sizes = (struct numbers){ { MIB, 64 * MIB }, 2 };
	if (!matrix.world_sizes.count)
		choose_world_sizes(&matrix.world_sizes, (int64_t)run->gpus.count);
	for (size_t i = 0; i < ARRAY_SIZE(tests) && probe_may_go_on(run); i++)
		run_collective(run, tests[i], &matrix);
	report_matrix(&matrix, &run->setup->config, &run->look.survey.facts.host, run->figures,
		      run->text, options->manifest);
	LIST_FREE(&matrix);
	words_free(&matrix.commands);
	words_free(&matrix.left_out);
	words_free(&matrix.versions);
}
