/* probe sweep: an all-reduce over the node's GPUs, and after a miss the search for the bad one. */

#include "base/size.h"
#include "base/text.h"
#include "check/floor.h"
#include "load/nccl_tests.h"
#include "policy/search.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/public_json.h"

#define PROGRAM "all_reduce_perf"

/* The node has failed already, so less proof will do than between nodes. */
#define PROOF_FOR_GPUS 3
#define SHARE_FOR_GPUS 0.85

struct sweep {
	struct probe_run *run;
	int64_t bytes;
};

static int prepare(const struct probe_run *run, struct error *err)
{
	const struct numbers *world_sizes = &run->options.world_sizes;
	char path[PATH_MAX];

	if (run->gpus.count < 2)
		return error_set(err,
				 "a sweep needs two GPUs that can be loaded, and there are %zu",
				 run->gpus.count);
	if (world_sizes->count &&
	    world_sizes->items[world_sizes->count - 1] > (int64_t)run->gpus.count)
		return error_set(err, "--gpus asks for more than the node's %zu GPUs",
				 run->gpus.count);
	return tool_find(&run->setup->source, PROGRAM, NCCL_TESTS_SOURCE, path, err);
}

/* `kept` receives the run, unless it is NULL. */
static struct measurement all_reduce(struct sweep *sweep, struct gpu *const *gpus, size_t count,
				     struct benchmarks *kept)
{
	struct probe_run *run = sweep->run;
	struct tool_run tool = { .entry = PROGRAM };
	struct collective_output output;

	collective_expect(&tool, &output);
	words_add(&tool.argv, PROGRAM);
	collective_add_short_sweep(&tool, sweep->bytes, count);
	load_show_gpus(&run->look.survey.facts, gpus, count, &tool.variables);
	tools_run_together(&tool, 1, &run->setup->source, run->setup->config.probe.deadline_s);
	run->stuck = tool.child.end == CHILD_STUCK;

	const struct measurement measured = collective_read(&tool, &output, count);

	if (kept && output.benchmarks.collectives.count)
		*LIST_APPEND(&kept->collectives) =
			output.benchmarks.collectives.items[--output.benchmarks.collectives.count];
	benchmarks_free(&output.benchmarks);
	tool_free(&tool);
	return measured;
}

static struct sweep_floor floor_at(const struct probe_run *run, int64_t bytes)
{
	const struct facts *facts = &run->look.survey.facts;
	const struct evidence evidence = setup_evidence(run->setup, facts, &run->look.state);
	const struct good_sweep kind = sweep_kind(facts, bytes);

	return sweep_floor(&evidence, &kind);
}

static bool is_miss(const struct probe_run *run, const struct measurement *measured)
{
	if (measured->end == LOAD_OK)
		return measured->figure < floor_at(run, measured->bytes).busbw;
	return measured->end != LOAD_NOT_RUN;
}

static struct note describe(const struct probe_run *run, const struct measurement *measured)
{
	const struct sweep_floor floor = floor_at(run, measured->bytes);
	struct note words;

	if (measured->end != LOAD_OK)
		TEXT_FORMAT(words.text, "all-reduce %s", measured->why);
	else
		TEXT_FORMAT(words.text, "all-reduce %.1f GB/s at %s", measured->figure,
			    size_format(measured->bytes).text);
	if (measured->end == LOAD_OK && floor.source)
		TEXT_APPEND(words.text, ", floor %.0f (%s)", floor.busbw, floor.source);
	return words;
}

static struct measurement sweep_all(struct sweep *sweep, const char *label)
{
	struct probe_run *run = sweep->run;

	progress_say("sweep: all-reduce over %zu GPUs, %s", run->gpus.count, label);

	const struct measurement measured = all_reduce(sweep, run->gpus.items, run->gpus.count,
						       &run->look.survey.facts.benchmarks);

	fprintf(run->text, "%zu GPUs, %s: %s\n", run->gpus.count, label,
		describe(run, &measured).text);
	return measured;
}

/* Returns whether the pair gave wrong values. */
static bool sweep_pair(struct sweep *sweep, struct meeting *meeting)
{
	struct probe_run *run = sweep->run;
	struct gpu *const pair[] = { run->gpus.items[meeting->members[0]],
				     run->gpus.items[meeting->members[1]] };
	const struct device a = gpu_device(pair[0]);
	const struct device b = gpu_device(pair[1]);
	json_t *row = must_allocate(json_pack("{s[ss]}", "gpus", a.name, b.name));

	progress_say("sweep: narrowing down, %s with %s", a.name, b.name);

	const struct measurement measured = all_reduce(sweep, pair, 2, NULL);

	measurement_to_meeting(&measured, meeting);
	if (measured.end == LOAD_OK) {
		json_object_set_new(row, "busbw_gb_s", figure_to_json(measured.figure));
		fprintf(run->text, "%s and %s: %.1f GB/s\n", a.name, b.name, measured.figure);
	} else {
		json_object_set_new(row, "error", json_string(measured.why));
		fprintf(run->text, "%s and %s: %s\n", a.name, b.name, measured.why);
	}
	codec_append(run->figures, "pairs", row);
	return measured.end == LOAD_WRONG;
}

static void blame_gpu(struct probe_run *run, const struct search *search, size_t member,
		      const struct measurement *whole, size_t wrong_pairs)
{
	const struct device device = gpu_device(run->gpus.items[member]);
	const struct meeting *best = search_best(search, member);
	const size_t witnesses = search_witnesses(search, member);

	/* Wrong values that follow one GPU are no library's bug. */
	if (wrong_pairs >= witnesses)
		probe_find(run, STATUS_FAIL, &device,
			   "gives wrong values in an all-reduce with each of %zu good GPUs",
			   witnesses)
			->severity = SEVERITY_BROKEN;
	else if (best->end == MEETING_MEASURED)
		probe_find(run, STATUS_FAIL, &device,
			   "is slow: %.0f GB/s in a pair where others reach %.0f; %s", best->figure,
			   search->typical, describe(run, whole).text);
	else
		probe_find(run, STATUS_FAIL, &device, "fails with each of %zu good GPUs; %s",
			   witnesses, describe(run, whole).text);
}

/* Pairs, as only subsets of equal size can be compared. Returns whether it named a GPU. */
static bool narrow_down(struct sweep *sweep, const struct measurement *whole)
{
	struct probe_run *run = sweep->run;
	struct search search = { run->gpus.count, PROOF_FOR_GPUS, .share = SHARE_FOR_GPUS };
	size_t wrong_pairs[MOST_DEVICES] = { 0 };
	bool named = false;

	for (size_t planned; (planned = search_plan_round(&search));) {
		for (size_t i = 0; i < planned && probe_may_go_on(run); i++) {
			struct meeting *meeting = &search_round(&search, planned)[i];
			const bool wrong = sweep_pair(sweep, meeting);

			wrong_pairs[meeting->members[0]] += wrong;
			wrong_pairs[meeting->members[1]] += wrong;
		}
	}
	for (size_t member = 0; member < search.members; member++) {
		if (search_verdict(&search, member) == MEMBER_BAD) {
			blame_gpu(run, &search, member, whole, wrong_pairs[member]);
			named = true;
		}
	}
	search_free(&search);
	return named;
}

static void judge_miss(struct sweep *sweep, const struct measurement *measured)
{
	struct probe_run *run = sweep->run;
	const bool narrows = !run->stuck && run->gpus.count > 2;

	if (narrows && narrow_down(sweep, measured))
		return;
	probe_find(run, STATUS_FAIL, NULL, "%s%s", describe(run, measured).text,
		   narrows && !run->stuck ? "; no single GPU is at fault" : "")
		->action = run->stuck ? ACTION_REBOOT : ACTION_REPAIR;
}

static void keep_figure(struct probe_run *run, const struct measurement *measured)
{
	const struct sweep_floor floor = floor_at(run, measured->bytes);

	json_object_set_new(run->figures, "busbw_gb_s", figure_to_json(measured->figure));
	json_object_set_new(run->figures, "bytes", json_integer(measured->bytes));
	if (floor.source) {
		json_object_set_new(run->figures, "floor_gb_s", figure_to_json(floor.busbw));
		json_object_set_new(run->figures, "floor_source", json_string(floor.source));
	} else {
		facts_note(&run->look.survey.facts, "there is no floor yet, so only errors fail");
	}
	if (is_miss(run, measured))
		return;
	run->result.sweep = sweep_kind(&run->look.survey.facts, measured->bytes);
	run->result.sweep.busbw_mb_s = (int64_t)(measured->figure * 1000);
}

static void load_node(struct probe_run *run)
{
	const int64_t usual = run->setup->config.probe.sweep_bytes;
	struct sweep sweep = { run, run->options.bytes ? run->options.bytes : usual };
	const struct measurement first = sweep_all(&sweep, "first try");
	const bool again = is_miss(run, &first) && probe_may_go_on(run);
	const struct measurement last = again ? sweep_all(&sweep, "second try") : first;

	run->result.complete &= sweep.bytes >= usual;
	if (last.end == LOAD_OK)
		keep_figure(run, &last);
	if (is_miss(run, &last))
		judge_miss(&sweep, &last);
	else if (last.end == LOAD_NOT_RUN)
		probe_find(run, STATUS_UNKNOWN, NULL, "%s", describe(run, &last).text);
	else if (again)
		probe_find(run, STATUS_WARN, NULL, "passed at the second try, after %s",
			   describe(run, &first).text);
	else
		probe_find(run, STATUS_OK, NULL, "%s", describe(run, &last).text);
	if (run->options.full && last.end == LOAD_OK && !run->stuck)
		matrix_run(run);
}

const struct probe sweep_probe = { "sweep", SWEEP_CHECK, "SFgzym", prepare, load_node };
