#include "load/nccl_tests.h"

#include "base/text.h"
#include "load/nccl_setup.h"

#define PROGRAM "all_reduce_perf"
#define SMALLEST_SHARE 4

void collective_expect(struct tool_run *tool, struct collective_output *output)
{
	*output = (struct collective_output){ .text.benchmarks = &output->benchmarks };
	tool->on_line = nccl_text_line;
	tool->context = &output->text;
	/* Without it NCCL does not say which completion failed. */
	words_add(&tool->defaults, "NCCL_DEBUG=WARN");
}

/* Only flags that every release has: one that a build does not know makes it exit with 0. */
void collective_add_short_sweep(struct tool_run *tool, int64_t bytes, size_t gpus)
{
	words_add(&tool->argv, "-b");
	words_add(&tool->argv, "%lld", (long long)(bytes / SMALLEST_SHARE));
	words_add(&tool->argv, "-e");
	words_add(&tool->argv, "%lld", (long long)bytes);
	words_split(&tool->argv, "-f 2 -g", " ");
	words_add(&tool->argv, "%zu", gpus);
	words_split(&tool->argv, "-n 20 -w 5 -c 1", " ");
}

struct measurement collective_read(const struct tool_run *tool,
				   const struct collective_output *output, size_t ranks)
{
	const struct benchmarks *all = &output->benchmarks;
	const struct collective_run *run = all->collectives.count ? all->collectives.items : NULL;
	const struct measurement measured = measurement_of_collective(all, run);
	/* Before the list of devices, a hang may as well be a file server's. */
	const bool under_way = run && run->ranks == (int64_t)ranks && !run->failure_is_setup;

	if (measured.end == LOAD_ERROR || measured.end == LOAD_WRONG)
		return measured;
	if (tool->child.end != CHILD_EXITED)
		return measurement_without_figure(under_way ? LOAD_ERROR : LOAD_NOT_RUN, "%s",
						  tool_trouble(tool).text);
	if (measured.end == LOAD_NOT_RUN && (all->launcher_trouble[0] || (run && run->ranks)))
		return measured;
	if (!run || !tool_succeeded(tool))
		return measurement_without_figure(LOAD_NOT_RUN, "%s%s",
						  run ? "" : "printed no table, and ",
						  tool_trouble(tool).text);
	if (run->ranks != (int64_t)ranks)
		return measurement_without_figure(LOAD_NOT_RUN, "had %lld ranks, and not %zu",
						  (long long)run->ranks, ranks);
	if (!run->has_footer || !fact_measured(run->wrong))
		return measurement_without_figure(LOAD_NOT_RUN, "did not %s",
						  run->has_footer ? "check its data"
								  : "print its footer");
	return measured;
}

static int find(const struct load_request *request, struct error *err)
{
	char path[PATH_MAX];

	return tool_find(request->source, PROGRAM, NCCL_TESTS_SOURCE, path, err);
}

static void measure(const struct load_request *request, struct load_result *result)
{
	const struct source *source = request->source;
	struct tool_run tool = { .entry = PROGRAM };
	struct collective_output output;

	collective_expect(&tool, &output);
	words_add(&tool.argv, PROGRAM);
	collective_add_short_sweep(&tool, request->bytes, request->count);
	load_show_gpus(source->facts, request->gpus, request->count, &tool.variables);
	if (request->over_network) {
		words_split(&tool.variables, NCCL_OVER_NETWORK, " ");
		nccl_require_rdma(source->config, &tool.variables);
	}
	tools_run_together(&tool, 1, source, source->config->probe.deadline_s);
	result->measured = collective_read(&tool, &output, request->count);
	LIST_EACH (run, &output.benchmarks.collectives) {
		TEXT_COPY(result->version, run->version);
		LIST_EACH (row, &run->rows)
			*LIST_APPEND(&result->sizes) = *row;
	}
	benchmarks_free(&output.benchmarks);
	tool_free(&tool);
}

const struct load_engine nccl_tests_engine = { NCCL_TESTS_ENGINE, find, measure };
