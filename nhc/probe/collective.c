#include "collective.h"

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

struct reading collective_read(const struct tool_run *tool, const struct collective_output *output,
			       size_t ranks)
{
	const struct benchmarks *all = &output->benchmarks;
	const struct collective_run *run = all->collectives.count ? all->collectives.items : NULL;
	const struct reading reading = reading_of_collective(all, run);
	/* Before the list of devices, a hang may as well be a file server's. */
	const bool under_way = run && run->ranks == (int64_t)ranks && !run->failure_is_setup;

	if (reading.shows == SHOWS_ERROR || reading.shows == SHOWS_WRONG_VALUES)
		return reading;
	if (tool->child.end != CHILD_EXITED)
		return reading_without_figure(under_way ? SHOWS_ERROR : SHOWS_NOTHING, "%s",
					      tool_trouble(tool).text);
	if (reading.shows == SHOWS_NOTHING && (all->launcher_trouble[0] || (run && run->ranks)))
		return reading;
	if (!run || !tool_succeeded(tool))
		return reading_without_figure(SHOWS_NOTHING, "%s%s",
					      run ? "" : "printed no table, and ",
					      tool_trouble(tool).text);
	if (run->ranks != (int64_t)ranks)
		return reading_without_figure(SHOWS_NOTHING, "had %lld ranks, and not %zu",
					      (long long)run->ranks, ranks);
	if (!run->has_footer || !fact_measured(run->wrong))
		return reading_without_figure(SHOWS_NOTHING, "did not %s",
					      run->has_footer ? "check its data"
							      : "print its footer");
	return reading;
}

void reading_to_meeting(const struct reading *reading, struct meeting *meeting)
{
	meeting->figure = reading->figure;
	if (reading->shows == SHOWS_NOTHING)
		meeting->end = MEETING_VOID;
	else
		meeting->end = reading->shows == SHOWS_FIGURE ? MEETING_MEASURED : MEETING_FAILED;
}
