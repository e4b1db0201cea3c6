/* probe sweep: an all-reduce over the node's GPUs, and after a miss the search for the bad one. */

#include "base/size.h"
#include "base/text.h"
#include "check/floor.h"
#include "collective.h"
#include "progress.h"
#include "report/public_json.h"
#include "trial.h"

#define PROGRAM "all_reduce_perf"

/* The node has failed already, so less proof will do than between nodes. */
#define PROOF_FOR_GPUS 3
#define SHARE_FOR_GPUS 0.85

struct sweep {
	struct trial *trial;
	int64_t bytes;
};

static int prepare(const struct trial *trial, struct error *err)
{
	const struct numbers *world_sizes = &trial->options.world_sizes;
	char path[PATH_MAX];

	if (trial->gpus.count < 2)
		return error_set(err,
				 "a sweep needs two GPUs that can be loaded, and there are %zu",
				 trial->gpus.count);
	if (world_sizes->count &&
	    world_sizes->items[world_sizes->count - 1] > (int64_t)trial->gpus.count)
		return error_set(err, "--gpus asks for more than the node's %zu GPUs",
				 trial->gpus.count);
	return tool_find(trial->setup, PROGRAM, NCCL_TESTS_SOURCE, path, err);
}

/* `kept` receives the run, unless it is NULL. */
static struct reading all_reduce(struct sweep *sweep, struct gpu *const *gpus, size_t count,
				 struct benchmarks *kept)
{
	struct trial *trial = sweep->trial;
	struct tool_run tool = { .entry = PROGRAM };
	struct collective_output output;

	collective_expect(&tool, &output);
	words_add(&tool.argv, PROGRAM);
	collective_add_short_sweep(&tool, sweep->bytes, count);
	trial_show_gpus(trial, gpus, count, &tool.variables);
	tools_run_together(&tool, 1, trial->setup, trial->setup->config.probe.deadline_s);
	trial->stuck = tool.child.end == CHILD_STUCK;

	const struct reading reading = collective_read(&tool, &output, count);

	if (kept && output.benchmarks.collectives.count)
		*LIST_APPEND(&kept->collectives) =
			output.benchmarks.collectives.items[--output.benchmarks.collectives.count];
	benchmarks_free(&output.benchmarks);
	tool_free(&tool);
	return reading;
}

static struct sweep_floor floor_at(const struct trial *trial, int64_t bytes)
{
	const struct facts *facts = &trial->look.survey.facts;
	const struct evidence evidence = setup_evidence(trial->setup, facts, &trial->look.state);
	const struct good_sweep kind = sweep_kind(facts, bytes);

	return sweep_floor(&evidence, &kind);
}

static bool is_miss(const struct trial *trial, const struct reading *reading)
{
	if (reading->shows == SHOWS_FIGURE)
		return reading->figure < floor_at(trial, reading->bytes).busbw;
	return reading->shows != SHOWS_NOTHING;
}

static struct note describe(const struct trial *trial, const struct reading *reading)
{
	const struct sweep_floor floor = floor_at(trial, reading->bytes);
	struct note words;

	if (reading->shows != SHOWS_FIGURE)
		TEXT_FORMAT(words.text, "all-reduce %s", reading->why);
	else
		TEXT_FORMAT(words.text, "all-reduce %.1f GB/s at %s", reading->figure,
			    size_format(reading->bytes).text);
	if (reading->shows == SHOWS_FIGURE && floor.source)
		TEXT_APPEND(words.text, ", floor %.0f (%s)", floor.busbw, floor.source);
	return words;
}

static struct reading sweep_all(struct sweep *sweep, const char *label)
{
	struct trial *trial = sweep->trial;

	progress_say("sweep: all-reduce over %zu GPUs, %s", trial->gpus.count, label);

	const struct reading reading = all_reduce(sweep, trial->gpus.items, trial->gpus.count,
						  &trial->look.survey.facts.benchmarks);

	fprintf(trial->text, "%zu GPUs, %s: %s\n", trial->gpus.count, label,
		describe(trial, &reading).text);
	return reading;
}

/* Returns whether the pair gave wrong values. */
static bool sweep_pair(struct sweep *sweep, struct meeting *meeting)
{
	struct trial *trial = sweep->trial;
	struct gpu *const pair[] = { trial->gpus.items[meeting->members[0]],
				     trial->gpus.items[meeting->members[1]] };
	const struct device a = gpu_device(pair[0]);
	const struct device b = gpu_device(pair[1]);
	json_t *row = must_allocate(json_pack("{s[ss]}", "gpus", a.name, b.name));

	progress_say("sweep: narrowing down, %s with %s", a.name, b.name);

	const struct reading reading = all_reduce(sweep, pair, 2, NULL);

	reading_to_meeting(&reading, meeting);
	if (reading.shows == SHOWS_FIGURE) {
		json_object_set_new(row, "busbw_gb_s", figure_to_json(reading.figure));
		fprintf(trial->text, "%s and %s: %.1f GB/s\n", a.name, b.name, reading.figure);
	} else {
		json_object_set_new(row, "error", json_string(reading.why));
		fprintf(trial->text, "%s and %s: %s\n", a.name, b.name, reading.why);
	}
	codec_append(trial->figures, "pairs", row);
	return reading.shows == SHOWS_WRONG_VALUES;
}

static void blame_gpu(struct trial *trial, const struct search *search, size_t member,
		      const struct reading *whole, size_t wrong_pairs)
{
	const struct device device = gpu_device(trial->gpus.items[member]);
	const struct meeting *best = search_best(search, member);
	const size_t witnesses = search_witnesses(search, member);

	/* Wrong values that follow one GPU are no library's bug. */
	if (wrong_pairs >= witnesses)
		trial_find(trial, STATUS_FAIL, &device,
			   "gives wrong values in an all-reduce with each of %zu good GPUs",
			   witnesses)
			->severity = SEVERITY_BROKEN;
	else if (best->end == MEETING_MEASURED)
		trial_find(trial, STATUS_FAIL, &device,
			   "is slow: %.0f GB/s in a pair where others reach %.0f; %s", best->figure,
			   search->typical, describe(trial, whole).text);
	else
		trial_find(trial, STATUS_FAIL, &device, "fails with each of %zu good GPUs; %s",
			   witnesses, describe(trial, whole).text);
}

/* Pairs, as only subsets of equal size can be compared. Returns whether it named a GPU. */
static bool narrow_down(struct sweep *sweep, const struct reading *whole)
{
	struct trial *trial = sweep->trial;
	struct search search = { trial->gpus.count, PROOF_FOR_GPUS, .share = SHARE_FOR_GPUS };
	size_t wrong_pairs[MOST_DEVICES] = { 0 };
	bool named = false;

	for (size_t planned; (planned = search_plan_round(&search));) {
		for (size_t i = 0; i < planned && trial_may_go_on(trial); i++) {
			struct meeting *meeting = &search_round(&search, planned)[i];
			const bool wrong = sweep_pair(sweep, meeting);

			wrong_pairs[meeting->members[0]] += wrong;
			wrong_pairs[meeting->members[1]] += wrong;
		}
	}
	for (size_t member = 0; member < search.members; member++) {
		if (search_verdict(&search, member) == MEMBER_BAD) {
			blame_gpu(trial, &search, member, whole, wrong_pairs[member]);
			named = true;
		}
	}
	search_free(&search);
	return named;
}

static void judge_miss(struct sweep *sweep, const struct reading *reading)
{
	struct trial *trial = sweep->trial;
	const bool narrows = !trial->stuck && trial->gpus.count > 2;

	if (narrows && narrow_down(sweep, reading))
		return;
	trial_find(trial, STATUS_FAIL, NULL, "%s%s", describe(trial, reading).text,
		   narrows && !trial->stuck ? "; no single GPU is at fault" : "")
		->action = trial->stuck ? ACTION_REBOOT : ACTION_REPAIR;
}

static void keep_figure(struct trial *trial, const struct reading *reading)
{
	const struct sweep_floor floor = floor_at(trial, reading->bytes);

	json_object_set_new(trial->figures, "busbw_gb_s", figure_to_json(reading->figure));
	json_object_set_new(trial->figures, "bytes", json_integer(reading->bytes));
	if (floor.source) {
		json_object_set_new(trial->figures, "floor_gb_s", figure_to_json(floor.busbw));
		json_object_set_new(trial->figures, "floor_source", json_string(floor.source));
	} else {
		facts_note(&trial->look.survey.facts, "there is no floor yet, so only errors fail");
	}
	if (is_miss(trial, reading))
		return;
	trial->result.sweep = sweep_kind(&trial->look.survey.facts, reading->bytes);
	trial->result.sweep.busbw_mb_s = (int64_t)(reading->figure * 1000);
}

static void run(struct trial *trial)
{
	const int64_t usual = trial->setup->config.probe.sweep_bytes;
	struct sweep sweep = { trial, trial->options.bytes ? trial->options.bytes : usual };
	const struct reading first = sweep_all(&sweep, "first try");
	const bool again = is_miss(trial, &first) && trial_may_go_on(trial);
	const struct reading last = again ? sweep_all(&sweep, "second try") : first;

	trial->result.complete &= sweep.bytes >= usual;
	if (last.shows == SHOWS_FIGURE)
		keep_figure(trial, &last);
	if (is_miss(trial, &last))
		judge_miss(&sweep, &last);
	else if (last.shows == SHOWS_NOTHING)
		trial_find(trial, STATUS_UNKNOWN, NULL, "%s", describe(trial, &last).text);
	else if (again)
		trial_find(trial, STATUS_WARN, NULL, "passed at the second try, after %s",
			   describe(trial, &first).text);
	else
		trial_find(trial, STATUS_OK, NULL, "%s", describe(trial, &last).text);
	if (trial->options.full && last.shows == SHOWS_FIGURE && !trial->stuck)
		matrix_run(trial);
}

const struct probe sweep_probe = { "sweep", SWEEP_CHECK, "SFgzym", prepare, run };
