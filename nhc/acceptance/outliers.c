/* Each figure against the median of like parts in the fleet. */
#include <string.h>

#include "../fleet/majority.h"
#include "acceptance.h"
#include "base/host_fold.h"
#include "base/text.h"

#define OUTLIER_CHECK "fleet.outlier"

/* The copies to and from the host depend on the host's memory too, and so vary more. */
const struct measure measures[MEASURES] = {
	[MEASURE_COMPUTE] = { "tflop_s", "compute rate", "TFLOP/s", "TFLOP/S", PART_GPU, 0.9,
			      0.75 },
	[MEASURE_MEMORY] = { "memory_gb_s", "memory bandwidth", "GB/s", "MEMORY", PART_GPU, 0.9,
			     0.75 },
	[MEASURE_UPLOAD] = { "host_to_device_gb_s", "copy from the host", "GB/s", "H2D", PART_GPU,
			     0.8, 0.6 },
	[MEASURE_DOWNLOAD] = { "device_to_host_gb_s", "copy to the host", "GB/s", "D2H", PART_GPU,
			       0.6 },
	[MEASURE_PEER_COPY] = { "peer_copy_gb_s", "copy to its peers", "GB/s", "PEER", PART_GPU,
				0.9, 0.75 },
	[MEASURE_ALL_REDUCE] = { "busbw_gb_s", "all-reduce", "GB/s", "REDUCE", PART_NODE, 0.9,
				 0.75 },
	[MEASURE_RAIL_WRITE] = { "write_gbit_s", "RDMA write", "Gb/s", "RAIL", PART_RAIL, 0.9,
				 0.75 },
	[MEASURE_RAIL_READ] = { "read_gbit_s", "RDMA read", "Gb/s", NULL, PART_RAIL, 0.9, 0.75 },
	[MEASURE_CLOCK] = { "clock_mhz", "clock under load", "MHz", NULL, PART_GPU, 0.85 },
	[MEASURE_POWER] = { "power_w", "power under load", "W", NULL, PART_GPU, 0.7 },
	[MEASURE_TEMPERATURE] = { "temperature_c", "temperature", "C", "C", PART_GPU,
				  .warn_above = 15 },
};

struct figure_text figure_format(double value)
{
	struct figure_text figure;

	TEXT_FORMAT(figure.text, "%.*f", value < 99.95 && value != (double)(int)value, value);
	return figure;
}

static json_t *vote_on_link_rates(const struct acceptance *acceptance)
{
	json_t *votes = must_allocate(json_object());

	LIST_EACH (node, &acceptance->nodes)
		LIST_EACH (part, &node->parts)
			if (fact_measured(part->rate_mbps))
				majority_vote(
					votes, node->member->model, part->device.name,
					figure_format((double)part->rate_mbps.value / 1000).text);
	return votes;
}

/* A rail goes by the rate that it has on most nodes, so that a slow link is no kind of its own. */
static struct note kind_of(struct sample sample, json_t *link_rates)
{
	const struct member *member = sample.node->member;
	struct note kind;

	if (sample.part->kind == PART_GPU)
		TEXT_FORMAT(kind.text, "%s", sample.part->model);
	else if (sample.part->kind == PART_NODE)
		TEXT_FORMAT(kind.text, "%s x %s, %s", member->traits[TRAIT_GPUS], member->model,
			    sample.node->engine);
	else
		TEXT_FORMAT(kind.text, "%s Gb/s rails beside %s",
			    majority_of(link_rates, member->model, sample.part->device.name).value,
			    member->model);
	return kind;
}

/* Those of one measure start at `first`. */
static struct series *series_of(struct acceptance *acceptance, size_t first, const char *kind)
{
	for (size_t i = first; i < acceptance->series.count; i++)
		if (strcmp(acceptance->series.items[i].kind, kind) == 0)
			return &acceptance->series.items[i];

	struct series *series = LIST_APPEND(&acceptance->series);

	TEXT_COPY(series->kind, kind);
	return series;
}

static void gather(struct acceptance *acceptance, enum measure_id measure, json_t *link_rates)
{
	const size_t first = acceptance->series.count;

	LIST_EACH (node, &acceptance->nodes) {
		LIST_EACH (part, &node->parts) {
			const struct sample sample = { node, part };

			if (!part->readings[measure].known)
				continue;

			struct series *series =
				series_of(acceptance, first, kind_of(sample, link_rates).text);

			series->measure = measure;
			series->nodes +=
				!series->count || series->items[series->count - 1].node != node;
			*LIST_APPEND(series) = sample;
		}
	}
}

struct ranked {
	const char *place; /* the device's name */
	struct reading *reading;
};

static int by_value(const void *a, const void *b)
{
	const double first = ((const struct ranked *)a)->reading->value;
	const double second = ((const struct ranked *)b)->reading->value;

	return (first > second) - (first < second);
}

static int by_place(const void *a, const void *b)
{
	const int order =
		strcmp(((const struct ranked *)a)->place, ((const struct ranked *)b)->place);

	return order ? order : by_value(a, b);
}

/* The better of two middle ones, so that half of them may be bad. */
static double median_of(const struct measure *measure, const struct ranked *sorted, size_t count)
{
	return sorted[(count - (measure->warn_above > 0)) / 2].reading->value;
}

static enum status judge(const struct measure *measure, double value, double median)
{
	if (value < measure->fail_share * median)
		return STATUS_FAIL;
	return value < measure->warn_share * median ||
			       (measure->warn_above > 0 && value > median + measure->warn_above)
		       ? STATUS_WARN
		       : STATUS_OK;
}

/* A slot may be slower or hotter by design, so a part must also stand out among those in the same
 * place of the other nodes. */
static void mark_place(const struct series *series, const struct ranked *place, size_t count)
{
	const struct measure *measure = &measures[series->measure];
	const double usual =
		count < LEAST_COMPARED ? series->median : median_of(measure, place, count);

	for (size_t i = 0; i < count; i++) {
		struct reading *reading = place[i].reading;
		const enum status overall = judge(measure, reading->value, series->median);
		const enum status in_place = judge(measure, reading->value, usual);

		reading->median = series->median;
		if (series->nodes >= LEAST_COMPARED)
			reading->mark = overall < in_place ? overall : in_place;
	}
}

static void mark(struct series *series)
{
	struct ranked *ranks = must_allocate(calloc(series->count + 1, sizeof(*ranks)));

	for (size_t i = 0; i < series->count; i++)
		ranks[i] = (struct ranked){ series->items[i].part->device.name,
					    &series->items[i].part->readings[series->measure] };
	qsort(ranks, series->count, sizeof(*ranks), by_value);
	series->least = ranks[0].reading->value;
	series->most = ranks[series->count - 1].reading->value;
	series->median = median_of(&measures[series->measure], ranks, series->count);
	qsort(ranks, series->count, sizeof(*ranks), by_place);
	for (size_t first = 0, end = 1; first < series->count; first = end++) {
		while (end < series->count && strcmp(ranks[first].place, ranks[end].place) == 0)
			end++;
		mark_place(series, ranks + first, end - first);
	}
	free(ranks);
}

double series_limit(const struct series *series)
{
	const struct measure *measure = &measures[series->measure];

	return measure->warn_above > 0 ? series->median + measure->warn_above
				       : series->median * measure->warn_share;
}

bool measure_is_worse(enum measure_id measure, const struct reading *a, const struct reading *b)
{
	if (!a->known || !b->known)
		return a->known;
	if (a->mark != b->mark)
		return a->mark > b->mark;
	return measures[measure].warn_above > 0 ? a->value > b->value : a->value < b->value;
}

const struct part *tested_worst(const struct tested_node *node, enum measure_id measure)
{
	const struct part *worst = NULL;

	LIST_EACH (part, &node->parts)
		if (measure_is_worse(measure, &part->readings[measure],
				     worst ? &worst->readings[measure]
					   : &(struct reading){ .known = false }))
			worst = part;
	return worst;
}

/* By the node's own tests; or, for a measure that has no column, as an outlier in another. */
static bool is_named(const struct tested_node *node, const struct part *part, enum measure_id id)
{
	LIST_EACH (finding, &node->findings)
		if (strcmp(finding->device.name, part->device.name) == 0 &&
		    finding->status >= part->readings[id].mark &&
		    (text_after(finding->check, PROBE_PREFIX)
			     ? finding->status == STATUS_FAIL
			     : !measures[id].heading && strcmp(finding->check, OUTLIER_CHECK) == 0))
			return true;
	return false;
}

/* One finding for a node's outliers in a measure, but for those that are named already. */
static void find_outliers(struct tested_node *node, enum measure_id id)
{
	const struct measure *measure = &measures[id];
	const struct part *worst = NULL;
	size_t count = 0;

	LIST_EACH (part, &node->parts) {
		if (part->readings[id].mark == STATUS_OK || is_named(node, part, id))
			continue;
		count++;
		if (!worst || measure_is_worse(id, &part->readings[id], &worst->readings[id]))
			worst = part;
	}
	if (!worst)
		return;

	const struct reading *reading = &worst->readings[id];
	struct finding finding =
		fleet_finding(OUTLIER_CHECK, reading->mark, "%s is %s %s, and the fleet's %s",
			      measure->name, figure_format(reading->value).text, measure->unit,
			      figure_format(reading->median).text);

	if (count > 1)
		TEXT_APPEND(finding.message, "; %zu more of its %ss stand%s out", count - 1,
			    worst->kind == PART_GPU ? "GPU" : "rail", count == 2 ? "s" : "");
	finding.device = worst->device;
	tested_find(node, &finding);
}

void acceptance_compare(struct acceptance *acceptance)
{
	json_t *link_rates = vote_on_link_rates(acceptance);
	json_t *traits = must_allocate(json_object());

	for (enum measure_id measure = 0; measure < MEASURES; measure++)
		gather(acceptance, measure, link_rates);
	LIST_EACH (series, &acceptance->series)
		mark(series);
	LIST_EACH (node, &acceptance->nodes)
		for (enum measure_id measure = 0; measure < MEASURES; measure++)
			find_outliers(node, measure);
	/* A part that is missing has no figure that could stand out. */
	fleet_vote_on_traits(acceptance->fleet, traits);
	LIST_EACH (node, &acceptance->nodes)
		if (node->member->reported)
			fleet_find_odd(traits, node->member, &node->findings);
	json_decref(traits);
	json_decref(link_rates);
}

char *acceptance_uncompared(const struct acceptance *acceptance)
{
	struct words names = { 0 };

	LIST_EACH (series, &acceptance->series)
		LIST_EACH (sample, series)
			if (series->nodes < LEAST_COMPARED &&
			    !words_have(&names, sample->node->member->name))
				words_add(&names, "%s", sample->node->member->name);

	char *hosts = hosts_fold(&names);

	words_free(&names);
	return hosts;
}
