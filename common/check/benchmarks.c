#include "check/benchmarks.h"

#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "check/judge.h"
#include "check/load_rdma.h"

/* Only a table without its footer can have stopped early: a GPU's memory may end one too. */
static bool stops_early(const struct collective_run *run, int64_t largest)
{
	return !run->has_footer && fact_measured(run->last_bytes) &&
	       largest <= run->last_bytes.value / 2;
}

struct measurement measurement_of_collective(const struct benchmarks *all,
					     const struct collective_run *run)
{
	static const struct collective_run none = { .ranks = 0 };

	run = run ? run : &none;

	const struct cell largest = collective_largest(run);

	if (fact_true(run->wrong))
		return measurement_without_figure(LOAD_WRONG, "gave %lld wrong values",
						  (long long)run->wrong.value);
	if (run->footer_failed)
		return measurement_without_figure(LOAD_WRONG, "gave wrong values");
	if (run->failure[0])
		return measurement_without_figure(run->failure_is_setup ? LOAD_NOT_RUN : LOAD_ERROR,
						  "ended in a %s", run->failure);
	if (!run->has_footer && all->statuses)
		return measurement_without_figure(LOAD_ERROR, "failed: %s",
						  completions_describe(all).text);
	if (!run->has_footer && all->launcher_trouble[0])
		return measurement_without_figure(LOAD_NOT_RUN, "did not run to its end: %s",
						  all->launcher_trouble);
	if (run->leaders > 1 && run->ranks == 1)
		return measurement_without_figure(
			LOAD_NOT_RUN,
			"ran as %lld separate tests of one rank, as a build "
			"without MPI does, so nothing was communicated",
			(long long)run->leaders);
	if (run->ranks == 1)
		return measurement_without_figure(LOAD_NOT_RUN,
						  "had one rank, so nothing was communicated");
	if (!largest.samples)
		return measurement_without_figure(LOAD_NOT_RUN, "stops before its first result");
	if (stops_early(run, largest.bytes))
		return measurement_without_figure(
			LOAD_NOT_RUN, "stops at %s, but should have continued to %s",
			size_format(largest.bytes).text, size_format(run->last_bytes.value).text);
	if (largest.median <= 0 && largest.bytes >= MIB)
		return measurement_without_figure(LOAD_NOT_RUN,
						  "shows no bus bandwidth, as on one GPU");
	return (struct measurement){ LOAD_OK, largest.median, largest.bytes };
}

struct measurement measurement_of_transfer(const struct benchmarks *all, const struct rdma_run *run)
{
	if (run && run->failed)
		return measurement_without_figure(LOAD_ERROR, "%s",
						  fact_measured(run->status)
							  ? completion_words(run->status.value).text
							  : "had a failed RDMA completion");
	if (run && run->rows)
		return (struct measurement){ LOAD_OK, run->gbps, run->bytes };
	if (all->rdma_trouble[0])
		return measurement_without_figure(LOAD_NOT_RUN,
						  "did not get as far as testing the link: %s",
						  all->rdma_trouble);
	return measurement_without_figure(LOAD_NOT_RUN, "stops before its first result");
}

/* Returns whether the measurement has a figure to judge. */
static bool judge_ending(const struct judge *judge, const char *subject,
			 const struct measurement *measured)
{
	if (measured->end == LOAD_NOT_RUN)
		judge_unknown(judge, "%s %s", subject, measured->why);
	else if (measured->end != LOAD_OK)
		judge_fail(judge, "%s %s", subject, measured->why);
	return measured->end == LOAD_OK;
}

static double floor_of(const struct judge *judge, const struct collective_run *run, int64_t bytes)
{
	if (run->without_nvlink || run->hosts.count != 1 ||
	    strcmp(collective_test(run), "all_reduce") != 0)
		return 0;
	return platforms_floor(judge->evidence->platforms, run->model, run->ranks, bytes);
}

static void judge_collective(const struct judge *judge, const struct collective_run *run)
{
	const struct measurement measured =
		measurement_of_collective(&judge->evidence->facts->benchmarks, run);
	const char *name = run && collective_test(run)[0] ? collective_test(run) : "the collective";

	if (!judge_ending(judge, name, &measured) || !run)
		return;

	const double floor = floor_of(judge, run, measured.bytes);

	if (measured.figure < floor)
		judge_fail(judge, "%s reaches %.1f GB/s at %s, and the floor for %lld x %s is %g",
			   name, measured.figure, size_format(measured.bytes).text,
			   (long long)run->ranks, run->model, floor);
	else if (!fact_measured(run->wrong))
		judge_warn(judge, "%s did not check its data, so its OK proves nothing; use -c 1",
			   name);
	else if (!run->has_footer)
		judge_warn(judge, "%s has no footer, so it may not have completed", name);
	else
		judge_pass(judge);
}

void check_collectives(const struct judge *judge)
{
	const struct benchmarks *all = &judge->evidence->facts->benchmarks;

	/* The completions are the cause, and check_transfers tells of them. */
	LIST_EACH (run, &all->collectives)
		if (!all->statuses || run->has_footer || fact_true(run->wrong))
			judge_collective(judge, run);
	if (!all->collectives.count && !all->statuses && all->launcher_trouble[0])
		judge_unknown(judge,
			      "the launcher failed, which does not show a fault of the node: %s",
			      all->launcher_trouble);
}

void collective_judge_series(const struct evidence *evidence, const char *test, size_t gpus,
			     const struct measurement *measured, bool stuck,
			     struct findings *findings)
{
	const struct judge judge = { evidence, check_find(SWEEP_CHECK), .findings = findings };

	if (measured->end == LOAD_NOT_RUN)
		judge_unknown(&judge, "%s over %zu GPUs %s", test, gpus, measured->why);
	else if (measured->end != LOAD_OK)
		judge_fail(&judge, "%s over %zu GPUs %s", test, gpus, measured->why)->action =
			stuck ? ACTION_REBOOT : ACTION_REPAIR;
}

static void judge_transfer(const struct judge *judge, const struct rdma_run *run)
{
	const struct config *config = judge->evidence->config;
	const struct measurement measured =
		measurement_of_transfer(&judge->evidence->facts->benchmarks, run);
	const struct fact rate = config_for_name(&config->ib_port_rates, run ? run->device : "",
						 config->ib_rate_mbps);
	const double floor = rdma_floor(config, (double)rate.value, measured.bytes) / 1000;
	struct note subject = { "perftest" };

	if (run && run->device[0])
		TEXT_APPEND(subject.text, " on %s", run->device);
	if (!judge_ending(judge, subject.text, &measured))
		return;
	if (measured.figure < floor)
		judge_fail(judge, "%s reaches %.1f Gb/s, and ib.rate is %g", subject.text,
			   measured.figure, (double)rate.value / 1000);
	else
		judge_pass(judge);
}

void check_transfers(const struct judge *judge)
{
	const struct benchmarks *all = &judge->evidence->facts->benchmarks;

	if (all->statuses)
		judge_fail(judge, "%s", completions_describe(all).text)->action = ACTION_NONE;
	LIST_EACH (run, &all->transfers)
		judge_transfer(judge, run);
	if (!all->transfers.count && all->rdma_trouble[0])
		judge_transfer(judge, NULL);
}
