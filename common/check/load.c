/* The GPU test, short or full. */
#include "check/load.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "check/control.h"
#include "check/judge.h"

#define SHARE_OF_PAST 0.75
/* The back row of an air-cooled board runs some 15 degrees hotter than the front. */
#define HOTTER_BY 20

static const struct figure_rule {
	enum gpu_figure figure;
	double share_of_peers;
	enum status status;
	bool over_pcie;
	const char *before, *after; /* the figure */
} figure_rules[] = {
	{ FIGURE_COMPUTE_RATE, 0.8, STATUS_FAIL, false, "is slow: it multiplies at", "TFLOP/s" },
	{ FIGURE_MEMORY_RATE, 0.8, STATUS_FAIL, false, "has slow memory:", "GB/s" },
	/* A link at half of its width or speed gives 50%. */
	{ FIGURE_UPLOAD_RATE, 0.6, STATUS_FAIL, true, "takes", "GB/s from the host" },
	/* This direction depends more on the host than on the link. */
	{ FIGURE_DOWNLOAD_RATE, 0.6, STATUS_WARN, true, "sends", "GB/s to the host" },
	{ FIGURE_CLOCK, 0.8, STATUS_WARN, false, "runs under load at", "MHz" },
	{ FIGURE_POWER, 0.7, STATUS_WARN, false, "draws under load", "W" },
};

static bool is_like(const struct gpu *a, const struct gpu *b)
{
	return !a->set_aside && strcmp(a->model, b->model) == 0;
}

static const struct gpu_test_record *past_of(const struct evidence *evidence, const struct gpu *gpu)
{
	const struct device device = gpu_device(gpu);
	const struct gpu_test_record *past = gpu_tests_find(&evidence->earlier->gpu_tests, &device);

	return past && strcmp(past->software, evidence->facts->host.load_software) == 0 ? past
											: NULL;
}

/* Why a bad ending does not count against the GPU; NULL if it does. */
static const char *why_unproven(const struct evidence *evidence, const struct gpu *gpu, bool full)
{
	bool passed_before = false;
	size_t tested = 0;
	size_t alike = 0;

	LIST_EACH (other, &evidence->facts->gpus) {
		const struct gpu_test_record *past = past_of(evidence, other);

		/* A hook has not read the models of other jobs' GPUs. */
		if (!is_like(other, gpu) && other->model[0])
			continue;
		if (fact_is(other->test_end, LOAD_OK))
			return NULL;
		passed_before |= past && (full ? past->passed_full : past->passed_short);
		tested += !full || fact_measured(other->test_end);
		alike += fact_is(other->test_end, gpu->test_end.value);
	}
	if (alike > 1 && alike == tested)
		return ALIKE_ON_ALL;
	return passed_before ? NULL : NEVER_PASSED;
}

static void judge_fabric(const struct judge *judge, const struct gpu *gpu)
{
	if (checks_in_boot_grace(judge->evidence->config, &judge->evidence->facts->host))
		judge_warn(judge, "CUDA %s, but the node has just booted", gpu->test_trouble)
			->training = TRAINING_EXPECTED;
	else
		judge_fail(judge, "CUDA %s", gpu->test_trouble)->action = ACTION_REBOOT;
}

/* For any ending but LOAD_OK. */
static void judge_ending(const struct judge *judge, const struct gpu *gpu, bool full)
{
	const enum load_end end = (enum load_end)gpu->test_end.value;
	const char *doubt = why_unproven(judge->evidence, gpu, full);
	const char *lead = end == LOAD_ERROR ? "CUDA " : end == LOAD_WRONG ? "" : "CUDA test ";

	if (end == LOAD_NOT_RUN) {
		judge_unknown(judge, "CUDA test not completed: %s", gpu->test_trouble);
	} else if (end == LOAD_NOT_READY) {
		judge_fabric(judge, gpu);
	} else if (doubt) {
		judge_unknown(judge, "%s%s%s", lead, gpu->test_trouble, doubt);
	} else {
		struct finding *finding = judge_fail(judge, "%s%s", lead, gpu->test_trouble);

		if (end == LOAD_ERROR)
			finding->during = gpu->tested_after;
		else
			finding->action = end == LOAD_WRONG ? ACTION_REPAIR : ACTION_REBOOT;
	}
}

void check_gpu_cuda(const struct judge *judge, const struct gpu *gpu)
{
	if (fact_is(gpu->test_end, LOAD_OK))
		judge_pass(judge);
	else if (fact_measured(gpu->test_end))
		judge_ending(judge, gpu, false);
}

bool checks_is_cuda_failure(const char *message)
{
	return text_after(message, "CUDA ") || text_after(message, CUDA_LOSES_PATTERN) ||
	       text_after(message, CUDA_MISCALCULATES);
}

int64_t load_pcie_capacity(const struct facts *facts, const struct gpu *gpu)
{
	int64_t least = 0;

	LIST_EACH (link, &facts->links) {
		const int64_t capacity =
			fact_min(link->device_width, link->port_width).value *
			fact_min(link->device_speed_mts, link->port_speed_mts).value;

		if (pci_set_has(&link->serves, gpu->pci) && capacity &&
		    (!least || capacity < least))
			least = capacity;
	}
	return least;
}

static bool same_power_limit(const struct tallies *a, const struct tallies *b)
{
	return figure_get(a, FIGURE_POWER_LIMIT) == figure_get(b, FIGURE_POWER_LIMIT);
}

/* The upper median, so that half of them may be slow too; 0 without a peer. */
static double peers_figure(const struct facts *facts, const struct gpu *gpu, enum gpu_figure figure,
			   bool over_pcie)
{
	double figures[MOST_DEVICES];
	size_t count = 0;

	LIST_EACH (peer, &facts->gpus)
		if (peer != gpu && is_like(peer, gpu) && fact_is(peer->test_end, LOAD_OK) &&
		    figure_known(&peer->figures, figure) &&
		    (over_pcie ? load_pcie_capacity(facts, peer) == load_pcie_capacity(facts, gpu)
			       : same_power_limit(&peer->figures, &gpu->figures)))
			figures[count++] = figure_get(&peer->figures, figure);
	return upper_median(figures, count);
}

double load_past_figure(const struct evidence *evidence, const struct gpu *gpu,
			enum gpu_figure figure)
{
	const struct gpu_test_record *past = past_of(evidence, gpu);

	if (!past || (figure != FIGURE_PEER_RATE && !same_power_limit(&past->best, &gpu->figures)))
		return 0;
	return figure_get(figure_known(&past->second_best, figure) ? &past->second_best
								   : &past->best,
			  figure);
}

static bool is_below_past(const struct evidence *evidence, const struct gpu *gpu,
			  const struct figure_rule *rule)
{
	const double share =
		rule->share_of_peers < SHARE_OF_PAST ? rule->share_of_peers : SHARE_OF_PAST;

	return figure_get(&gpu->figures, rule->figure) <
	       share * load_past_figure(evidence, gpu, rule->figure);
}

static bool all_are_below_past(const struct evidence *evidence, const struct gpu *gpu,
			       const struct figure_rule *rule)
{
	size_t below = 0;

	LIST_EACH (peer, &evidence->facts->gpus) {
		if (!is_like(peer, gpu) || !fact_is(peer->test_end, LOAD_OK))
			continue;
		if (!is_below_past(evidence, peer, rule))
			return false;
		below++;
	}
	return below > 1;
}

static struct note describe_conditions(const struct gpu *gpu)
{
	static const struct {
		enum gpu_figure figure;
		const char *unit;
	} conditions[] = { { FIGURE_CLOCK, "MHz" },
			   { FIGURE_POWER, "W" },
			   { FIGURE_TEMPERATURE, "C" } };
	struct note words = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++)
		if (figure_known(&gpu->figures, conditions[i].figure))
			TEXT_APPEND(words.text, "%s%.0f %s", words.text[0] ? ", " : ", at ",
				    figure_get(&gpu->figures, conditions[i].figure),
				    conditions[i].unit);
	return words;
}

static void judge_figure(const struct judge *judge, const struct gpu *gpu,
			 const struct figure_rule *rule, bool burn)
{
	const struct evidence *evidence = judge->evidence;
	const double figure = figure_get(&gpu->figures, rule->figure);
	const double peers = peers_figure(evidence->facts, gpu, rule->figure, rule->over_pcie);
	const bool below_peers = figure < rule->share_of_peers * peers;
	struct note words;

	if (!figure_known(&gpu->figures, rule->figure) ||
	    (!below_peers && (burn || !is_below_past(evidence, gpu, rule))))
		return;
	TEXT_FORMAT(words.text, "%s %.*f %s, and %s %.*f", rule->before, figure < 100, figure,
		    rule->after, below_peers ? "its peers" : "in earlier tests", figure < 100,
		    below_peers ? peers : load_past_figure(evidence, gpu, rule->figure));
	if (rule->status == STATUS_WARN)
		judge_warn(judge, "%s", words.text);
	else if (!below_peers && all_are_below_past(evidence, gpu, rule))
		judge_unknown(judge, "%s" ALIKE_ON_ALL, words.text);
	else
		judge_fail(judge, "%s%s", words.text,
			   rule->figure == FIGURE_COMPUTE_RATE ? describe_conditions(gpu).text
							       : "");
}

static void judge_temperature(const struct judge *judge, const struct gpu *gpu, bool burn)
{
	const double temperature = figure_get(&gpu->figures, FIGURE_TEMPERATURE);
	const double peers = peers_figure(judge->evidence->facts, gpu, FIGURE_TEMPERATURE, false);
	const double past = burn ? 0 : load_past_figure(judge->evidence, gpu, FIGURE_TEMPERATURE);

	if (peers > 0 && temperature >= peers + HOTTER_BY)
		judge_warn(judge, "reaches %.0f C under load, and its peers %.0f", temperature,
			   peers);
	else if (past > 0 && temperature >= past + HOTTER_BY)
		judge_warn(judge, "reaches %.0f C under load, and in earlier tests %.0f",
			   temperature, past);
}

static void judge_ecc(const struct judge *judge, const struct gpu *gpu)
{
	const double uncorrected = figure_get(&gpu->figures, FIGURE_ECC_UNCORRECTED);
	const double corrected = figure_get(&gpu->figures, FIGURE_ECC_CORRECTED);

	if (uncorrected > 0)
		judge_fail(judge, "had uncorrectable ECC errors in the test: %.0f", uncorrected)
			->severity = SEVERITY_BROKEN;
	else if (corrected > 0)
		judge_warn(judge, "had corrected ECC errors in the test: %.0f", corrected);
}

static void judge_links(const struct evidence *evidence, const struct gpu *gpu,
			struct findings *findings)
{
	struct judge judge = { evidence, check_find("pci.speed"), .findings = findings };
	const size_t first = findings->count;

	if (!check_can_fail(evidence->config, judge.check->name))
		return;
	LIST_EACH (link, &evidence->facts->links) {
		judge.device = facts_device(evidence->facts, link->kind, link->pci);
		if (pci_set_has(&link->serves, gpu->pci))
			check_pci_speed(&judge, link);
	}
	for (size_t i = first; i < findings->count; i++)
		if (findings->items[i].status != STATUS_OK)
			TEXT_APPEND(findings->items[i].message, ", under load");
}

static void judge_full_test(const struct evidence *evidence, const struct gpu *gpu, bool burn,
			    struct findings *findings)
{
	struct judge judge = { evidence, check_find(CUDA_CHECK), gpu_device(gpu), findings };

	if (!fact_is(gpu->test_end, LOAD_OK))
		judge_ending(&judge, gpu, true);
	judge.check = check_find(GPU_TEST_CHECK);
	judge_ecc(&judge, gpu);
	if (!fact_is(gpu->test_end, LOAD_OK))
		return;
	judge_links(evidence, gpu, findings);
	for (size_t i = 0; i < ARRAY_SIZE(figure_rules); i++)
		judge_figure(&judge, gpu, &figure_rules[i], burn);
	judge_temperature(&judge, gpu, burn);
	judge_pass(&judge);
}

/* All under the probe's name, so that only it clears them; and for each device the worst alone. */
void load_judge_gpu_tests(const struct evidence *evidence, bool burn, struct findings *findings)
{
	struct findings all = { 0 };

	LIST_EACH (gpu, &evidence->facts->gpus)
		if (fact_measured(gpu->test_end))
			judge_full_test(evidence, gpu, burn, &all);
	LIST_EACH (finding, &all) {
		TEXT_COPY(finding->check, GPU_TEST_CHECK);
		finding->event = finding->on_bus = false;
	}
	LIST_EACH (finding, &all)
		if (findings_worst_like(&all, finding) == finding)
			*LIST_APPEND(findings) = *finding;
	LIST_FREE(&all);
}

void remember_short_tests(const struct facts *facts, struct state *state)
{
	LIST_EACH (gpu, &facts->gpus) {
		const struct device device = gpu_device(gpu);

		if (fact_is(gpu->test_end, LOAD_OK))
			gpu_tests_open(&state->gpu_tests, &device, facts->host.load_software)
				->passed_short = true;
	}
}

/* The best temperature is the lowest. */
static void rank_figure(struct gpu_test_record *record, enum gpu_figure figure, double value)
{
	const double sign = figure == FIGURE_TEMPERATURE ? -1 : 1;
	struct tallies *const places[] = { &record->best, &record->second_best };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const bool taken = figure_known(places[i], figure);
		const double holder = figure_get(places[i], figure);

		if (taken && sign * value <= sign * holder)
			continue;
		figure_set(places[i], figure, value);
		if (!taken)
			return;
		value = holder;
	}
}

static void rank_figures(struct gpu_test_record *record, const struct gpu *gpu)
{
	if (figure_known(&gpu->figures, FIGURE_POWER_LIMIT)) {
		if (figure_known(&record->best, FIGURE_POWER_LIMIT) &&
		    !same_power_limit(&record->best, &gpu->figures))
			record->best.count = record->second_best.count = 0;
		figure_set(&record->best, FIGURE_POWER_LIMIT,
			   figure_get(&gpu->figures, FIGURE_POWER_LIMIT));
	}
	for (enum gpu_figure figure = 0; figure < FIGURE_COUNT; figure++) {
		bool is_judged = figure == FIGURE_PEER_RATE || figure == FIGURE_TEMPERATURE;

		for (size_t i = 0; i < ARRAY_SIZE(figure_rules); i++)
			is_judged |= figure_rules[i].figure == figure;
		if (is_judged && figure_known(&gpu->figures, figure))
			rank_figure(record, figure, figure_get(&gpu->figures, figure));
	}
}

/* What is said of the node is said of each GPU. */
static enum status status_of(const struct findings *findings, const struct gpu *gpu)
{
	enum status worst = STATUS_OK;

	LIST_EACH (finding, findings)
		if ((finding->device.kind == DEVICE_NODE ||
		     pci_same(finding->device.pci, gpu->pci)) &&
		    finding->status > worst)
			worst = finding->status;
	return worst;
}

void load_remember(const struct facts *tested, const struct findings *findings, bool burn,
		   struct state *state)
{
	LIST_EACH (gpu, &tested->gpus) {
		const struct device device = gpu_device(gpu);

		if (!fact_measured(gpu->test_end) && !gpu->figures.count)
			continue;

		struct gpu_test_record *record =
			gpu_tests_open(&state->gpu_tests, &device, tested->host.load_software);
		const bool copied = figure_known(&gpu->figures, FIGURE_PEER_RATE);
		const struct tallies copies = copied ? gpu->figures : record->latest;

		if (fact_measured(gpu->test_end)) {
			record->tested_at = time(NULL);
			record->status = status_of(findings, gpu);
			record->latest = gpu->figures;
		}
		if (figure_known(&copies, FIGURE_PEER_RATE))
			figure_set(&record->latest, FIGURE_PEER_RATE,
				   figure_get(&copies, FIGURE_PEER_RATE));
		record->passed_full |= fact_is(gpu->test_end, LOAD_OK);
		record->passed_short |= record->passed_full;
		if (!burn && status_of(findings, gpu) == STATUS_OK)
			rank_figures(record, gpu);
	}
}
