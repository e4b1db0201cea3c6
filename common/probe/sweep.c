/* probe sweep: copies between all GPUs and an all-reduce over them, and after a failed test the
 * search for the bad one. */
#include "base/text.h"
#include "check/floor.h"
#include "check/load.h"
#include "load/builtin/driver.h"
#include "load/runner.h"
#include "policy/search.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/load_report.h"
#include "report/table.h"

/* The node has failed already, so less proof will do than between nodes. */
#define PROOF_FOR_GPUS 3
#define SHARE_FOR_GPUS 0.85

struct sweep {
	struct probe_run *run;
	struct source source;
	struct evidence evidence;
	struct load_request request; /* of all the GPUs */
	const struct load_engine *engine;
	struct load_result whole; /* its last run over all of them */
};

static struct load_request request_of(const struct probe_run *run, const struct source *source)
{
	const int64_t asked = run->options.bytes;

	return (struct load_request){ source, run->gpus.items, run->gpus.count,
				      asked ? asked : source->config->probe.sweep_bytes,
				      run->options.over_network };
}

static const struct load_engine *
choose_engine(const struct probe_run *run, const struct load_request *request, struct error *err)
{
	if (run->options.full)
		return nccl_tests_engine.find(request, err) < 0 ? NULL : &nccl_tests_engine;
	return all_reduce_choose(request, err);
}

static int prepare(const struct probe_run *run, struct error *err)
{
	const struct numbers *world_sizes = &run->options.world_sizes;
	const struct load_request request = request_of(run, &run->setup->source);

	if (run->gpus.count < 2)
		return error_set(err,
				 "a sweep needs two GPUs that can be loaded, and there are %zu",
				 run->gpus.count);
	if (world_sizes->count &&
	    world_sizes->items[world_sizes->count - 1] > (int64_t)run->gpus.count)
		return error_set(err, "--gpus asks for more than the node's %zu GPUs",
				 run->gpus.count);
	return choose_engine(run, &request, err) ? 0 : -1;
}

static const char *load_name(const struct sweep *sweep)
{
	return sweep->engine == &peer_copy_engine ? "peer copy" : "all-reduce";
}

static struct good_sweep kind_of(const struct sweep *sweep)
{
	struct good_sweep kind = sweep_kind(sweep->evidence.facts, sweep->whole.measured.bytes);

	sweep_kind_set_engine(&kind, sweep->engine->name, sweep->request.over_network,
			      sweep->evidence.facts, sweep->whole.version);
	return kind;
}

static struct sweep_floor floor_of(const struct sweep *sweep)
{
	const struct good_sweep kind = kind_of(sweep);

	return sweep_floor(&sweep->evidence, &kind);
}

static bool has_failed(const struct sweep *sweep)
{
	const struct measurement *measured = &sweep->whole.measured;

	if (measured->end == LOAD_OK)
		return measured->figure < floor_of(sweep).busbw;
	return measured->end > LOAD_NOT_READY;
}

static struct note describe(const struct sweep *sweep)
{
	return describe_sweep(load_name(sweep), &sweep->whole.measured, floor_of(sweep));
}

static void run_whole(struct sweep *sweep, const char *label)
{
	const size_t count = sweep->request.count;

	progress_say("sweep: %s over %zu GPUs, %s", load_name(sweep), count, label);
	load_result_free(&sweep->whole);
	sweep->whole = (struct load_result){ .measured.end = LOAD_NOT_RUN };
	sweep->engine->measure(&sweep->request, &sweep->whole);
	if (sweep->engine != &peer_copy_engine || sweep->whole.measured.end != LOAD_OK)
		fprintf(sweep->run->text, "%zu GPUs, %s: %s\n", count, label, describe(sweep).text);
}

/* Returns whether the pair gave wrong values. */
static bool run_pair(struct sweep *sweep, struct pair_test *pair_test)
{
	struct probe_run *run = sweep->run;
	struct gpu *const pair[] = { run->gpus.items[pair_test->members[0]],
				     run->gpus.items[pair_test->members[1]] };
	struct load_result result = { .measured.end = LOAD_NOT_RUN };
	struct load_request request = sweep->request;

	request.gpus = pair;
	request.count = 2;
	progress_say("sweep: narrowing down, %s with %s", gpu_device(pair[0]).name,
		     gpu_device(pair[1]).name);
	sweep->engine->measure(&request, &result);
	measurement_to_pair_test(&result.measured, pair_test);
	report_pair(pair, &result.measured, run->figures, run->text);
	load_result_free(&result);
	return result.measured.end == LOAD_WRONG;
}

static void blame_gpu(const struct sweep *sweep, const struct search *search, size_t member,
		      size_t wrong_pairs)
{
	struct probe_run *run = sweep->run;
	const struct gpu *gpu = run->gpus.items[member];
	const struct device device = gpu_device(gpu);
	const struct pair_test *best = search_best(search, member);
	const size_t partners = search_good_partners(search, member);
	struct note nic = { "" };

	/* The test cannot tell the two apart. */
	if (sweep->request.over_network && gpu->nics.count)
		TEXT_FORMAT(nic.text, "or its NIC %.80s ", table_nearest_nics(gpu, 2).text);
	/* Wrong values that follow one GPU are no library's bug. */
	if (wrong_pairs >= partners)
		probe_find(run, STATUS_FAIL, &device,
			   "%sgives wrong values in an all-reduce with each of %zu good GPUs",
			   nic.text, partners)
			->severity = SEVERITY_BROKEN;
	else if (best->end == PAIR_TEST_MEASURED)
		probe_find(run, STATUS_FAIL, &device,
			   "%sis slow: %.0f GB/s in a pair where others reach %.0f; %s", nic.text,
			   best->figure, search->typical, describe(sweep).text);
	else
		probe_find(run, STATUS_FAIL, &device, "%sfails with each of %zu good GPUs; %s",
			   nic.text, partners, describe(sweep).text);
}

enum narrowing { NARROWED_NOT, NARROWED_TO_GPU, NARROWED_TO_NONE, NARROWED_TO_ALL };

/* Pairs, as only subsets of equal size can be compared. After an error their speeds do not matter,
 * and may differ by design. */
static enum narrowing narrow_down(struct sweep *sweep)
{
	struct probe_run *run = sweep->run;
	const double share = sweep->request.over_network ? SHARE_FOR_NODES : SHARE_FOR_GPUS;
	struct search search = { run->gpus.count, PROOF_FOR_GPUS,
				 .share = sweep->whole.measured.end == LOAD_OK ? share : 0 };
	size_t wrong_pairs[MOST_DEVICES] = { 0 };

	if (loads_are_stuck() || run->gpus.count <= 2)
		return NARROWED_NOT;
	for (size_t planned; (planned = search_plan_round(&search));) {
		for (size_t i = 0; i < planned && probe_may_go_on(run); i++) {
			struct pair_test *pair_test = &search_round(&search, planned)[i];
			const bool wrong = run_pair(sweep, pair_test);

			wrong_pairs[pair_test->members[0]] += wrong;
			wrong_pairs[pair_test->members[1]] += wrong;
		}
	}

	enum narrowing found = search.good_members ? NARROWED_TO_NONE : NARROWED_TO_ALL;

	for (size_t member = 0; member < search.members; member++) {
		if (search_verdict(&search, member) == MEMBER_BAD) {
			blame_gpu(sweep, &search, member, wrong_pairs[member]);
			found = NARROWED_TO_GPU;
		}
	}
	search_free(&search);
	return loads_are_stuck() && found != NARROWED_TO_GPU ? NARROWED_NOT : found;
}

/* Why a failure that no GPU is blamed for is not the node's either; NULL if it is. */
static const char *why_unproven(const struct sweep *sweep, enum narrowing narrowing)
{
	const struct good_sweep kind = kind_of(sweep);

	if (sweep->engine == &peer_copy_engine)
		return narrowing == NARROWED_TO_ALL ? ALIKE_ON_ALL
		       : load_past_figure(&sweep->evidence, sweep->request.gpus[0],
					  FIGURE_PEER_RATE) > 0
			       ? NULL
			       : NEVER_PASSED;
	if (sweep_is_sites_own(&sweep->evidence, &kind, &sweep->whole.measured))
		return NULL;
	if (narrowing == NARROWED_TO_ALL ||
	    findings_status(&sweep->run->findings) == STATUS_UNKNOWN)
		return ALIKE_ON_ALL;
	return good_sweeps_have(&sweep->evidence.earlier->good_sweeps, &kind) ? NULL : NEVER_PASSED;
}

static void judge_failure(struct sweep *sweep)
{
	struct probe_run *run = sweep->run;
	const enum narrowing narrowing = narrow_down(sweep);
	const char *doubt = why_unproven(sweep, narrowing);

	if (narrowing == NARROWED_TO_GPU)
		return;
	if (doubt)
		probe_find(run, STATUS_UNKNOWN, NULL, "%s%s", describe(sweep).text, doubt);
	else
		probe_find(run, STATUS_FAIL, NULL, "%s%s", describe(sweep).text,
			   narrowing == NARROWED_NOT ? "" : "; no single GPU is at fault")
			->action = loads_are_stuck() ? ACTION_REBOOT : ACTION_REPAIR;
}

static bool copies_are_whole(const struct sweep *sweep)
{
	return sweep->whole.measured.end == LOAD_OK || sweep->whole.measured.end == LOAD_WRONG;
}

/* Returns what was wrong with them, if anything. */
static struct note try_copies(struct sweep *sweep, const char *label)
{
	struct probe_run *run = sweep->run;
	struct note trouble = { "" };

	run->findings.count = 0;
	run_whole(sweep, label);
	if (copies_are_whole(sweep))
		load_judge_copies(&sweep->evidence, run->gpus.items, run->gpus.count,
				  &sweep->whole.copies, &run->findings);
	else if (has_failed(sweep))
		trouble = describe(sweep);
	LIST_EACH (finding, &run->findings)
		if (finding->status == STATUS_FAIL)
			TEXT_FORMAT(trouble.text, "%s%s%s", finding->device.name,
				    finding->device.name[0] ? " " : "", finding->message);
	return trouble;
}

/* Returns whether an all-reduce is still worth trying. */
static bool copy_between_all(struct sweep *sweep)
{
	struct probe_run *run = sweep->run;
	const struct note first = try_copies(sweep, "first try");

	/* A wrong value needs no second one. */
	if (first.text[0] && sweep->whole.measured.end != LOAD_WRONG && probe_may_go_on(run) &&
	    !try_copies(sweep, "second try").text[0])
		probe_find(run, copies_are_whole(sweep) ? STATUS_WARN : STATUS_UNKNOWN, NULL,
			   "failed one try of two: %s", first.text);
	run->result.tested = sweep->evidence.facts;
	if (copies_are_whole(sweep)) {
		report_copies(run->gpus.items, run->gpus.count, &sweep->whole.copies, run->figures,
			      run->text);
		return true;
	}
	if (has_failed(sweep))
		judge_failure(sweep);
	return !has_failed(sweep);
}

/* A library that cannot start is no reason to leave the node untested. */
static void reduce_first(struct sweep *sweep)
{
	struct error ignored;

	run_whole(sweep, "first try");
	if (sweep->whole.measured.end != LOAD_NOT_RUN || sweep->engine == &builtin_engine ||
	    sweep->engine == &nccl_tests_engine ||
	    builtin_engine.find(&sweep->request, &ignored) < 0 || !probe_may_go_on(sweep->run))
		return;
	facts_note(sweep->source.facts, "%s was left out: %s", sweep->engine->name,
		   sweep->whole.measured.why);
	sweep->engine = &builtin_engine;
	run_whole(sweep, "with the built-in kernel");
}

/* The rate of the one port that is nearest to this GPU and to no other; 0 if there is none. */
static int64_t own_rail_mbps(const struct sweep *sweep, const struct gpu *gpu)
{
	int64_t mbps = 0;
	size_t users = 0;

	LIST_EACH (port, &sweep->evidence.facts->ports) {
		if (!pci_set_has(&gpu->nics, port->pci) || !fact_is(port->state, PORT_ACTIVE))
			continue;
		mbps = port->rate_mbps.value;
		LIST_EACH (user, &sweep->run->gpus)
			users += pci_set_has(&(*user)->nics, port->pci);
	}
	return users == 1 ? mbps : 0;
}

/* Without a floor a slow rail would pass, and set the floor. Like rails can be held against each
 * other instead. */
static bool finds_slow_rail(struct sweep *sweep)
{
	const struct gpu *first = sweep->run->gpus.items[0];
	const int64_t mbps = own_rail_mbps(sweep, first);

	if (!sweep->request.over_network || floor_of(sweep).source || !mbps)
		return false;
	LIST_EACH (gpu, &sweep->run->gpus)
		if (own_rail_mbps(sweep, *gpu) != mbps ||
		    (*gpu)->affinity.value != first->affinity.value)
			return false;
	return narrow_down(sweep) == NARROWED_TO_GPU;
}

static void reduce_over_all(struct sweep *sweep)
{
	struct probe_run *run = sweep->run;
	const struct measurement *measured = &sweep->whole.measured;
	const bool is_explained = findings_status(&run->findings) == STATUS_FAIL;

	reduce_first(sweep);

	const struct note first = describe(sweep);
	const bool again = has_failed(sweep) && !is_explained && probe_may_go_on(run);

	if (again)
		run_whole(sweep, "second try");
	TEXT_COPY(run->result.all_reduce.engine, sweep->engine->name);
	run->result.all_reduce.bytes = measured->bytes;
	run->result.all_reduce.busbw_mb_s =
		measured->end == LOAD_OK ? (int64_t)(measured->figure * 1000) : 0;
	report_all_reduce(sweep->engine->name, sweep->whole.version, measured, &sweep->whole.sizes,
			  floor_of(sweep), run->figures, run->text);
	if (measured->end == LOAD_OK && finds_slow_rail(sweep))
		return;
	if (measured->end == LOAD_OK && !floor_of(sweep).source)
		facts_note(sweep->source.facts,
			   "there is no floor yet, so only errors fail the all-reduce");
	if (is_explained)
		return;
	if (has_failed(sweep)) {
		judge_failure(sweep);
	} else if (measured->end != LOAD_OK) {
		probe_find(run, STATUS_UNKNOWN, NULL, "%s", describe(sweep).text);
	} else {
		probe_find(run, again ? STATUS_WARN : STATUS_OK, NULL, "%s%s",
			   again ? "passed at the second try, after " : "", first.text);
		run->result.sweep = kind_of(sweep);
		run->result.sweep.busbw_mb_s = (int64_t)(measured->figure * 1000);
	}
}

static void load_node(struct probe_run *run)
{
	struct survey *survey = &run->look.survey;
	struct sweep sweep = { run, survey_source(survey, run->setup, &run->look.state),
			       survey_evidence(survey, run->setup, &run->look.state),
			       .engine = &peer_copy_engine };
	struct error err;

	sweep.request = request_of(run, &sweep.source);
	driver_name_software(&sweep.source, run->gpus.items[0]);
	run->result.complete &= sweep.request.bytes >= run->setup->config.probe.sweep_bytes;

	const bool copies =
		!sweep.request.over_network && peer_copy_engine.find(&sweep.request, &err) == 0;

	if ((!copies || copy_between_all(&sweep)) && probe_may_go_on(run)) {
		sweep.engine = choose_engine(run, &sweep.request, &err);
		if (sweep.engine)
			reduce_over_all(&sweep);
		else
			probe_find(run, STATUS_UNKNOWN, NULL, "cannot run: %s", err.text);
		if (run->options.full && sweep.engine && sweep.whole.measured.end == LOAD_OK &&
		    !loads_are_stuck())
			matrix_run(run);
	}
	load_result_free(&sweep.whole);
}

const struct probe sweep_probe = { "sweep", SWEEP_CHECK, "SFgzym", prepare, load_node };

/* Under a name of its own, as a sweep that leaves the NICs out cannot clear its faults. */
const struct probe network_sweep_probe = { "sweep", NETWORK_SWEEP_CHECK, "SO", prepare, load_node };
