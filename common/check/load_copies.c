/* The copies between all pairs of GPUs. Many boards have links of several speeds by design, so a
 * slow pair counts only where it is the exception, or where a GPU has fallen below its own past. */
#include "base/text.h"
#include "check/judge.h"
#include "check/load.h"

#define LEAST_SHARE 0.7
/* One link of the six between four GPUs. A cube mesh has more slow ones. */
#define EXCEPTION_ONE_IN 6

struct pair_verdict {
	double typical; /* of like pairs */
	size_t like_pairs;
	bool bad;
	bool explained; /* by a GPU that is blamed */
};

struct matrix {
	struct judge judge;
	struct gpu *const *gpus;
	size_t count;
	const struct peer_copies *copies;
	struct pair_verdict *verdicts; /* by copy */
	bool over_pcie;
	bool of_wrong_values; /* and not of speed */
};

static size_t shared_bridges(const struct gpu *a, const struct gpu *b)
{
	size_t shared = 0;

	for (size_t i = 0; i < a->route.count; i++)
		shared += pci_set_has(&b->route, a->route.members[i]);
	return shared;
}

/* Between two sockets, even the two directions may differ. */
static bool crosses_alike(const struct gpu *const ends[4])
{
	if (ends[0]->numa.value == ends[1]->numa.value)
		return ends[2]->numa.value == ends[3]->numa.value;
	return ends[0]->numa.value == ends[2]->numa.value &&
	       ends[1]->numa.value == ends[3]->numa.value;
}

static bool are_like_pairs(const struct matrix *matrix, const struct peer_copy *a,
			   const struct peer_copy *b)
{
	const struct gpu *const ends[] = { matrix->gpus[a->from], matrix->gpus[a->to],
					   matrix->gpus[b->from], matrix->gpus[b->to] };
	const struct facts *facts = matrix->judge.evidence->facts;

	if (a->link_rank != b->link_rank)
		return false;
	return !matrix->over_pcie ||
	       (shared_bridges(ends[0], ends[1]) == shared_bridges(ends[2], ends[3]) &&
		crosses_alike(ends) &&
		load_pcie_capacity(facts, ends[0]) == load_pcie_capacity(facts, ends[2]) &&
		load_pcie_capacity(facts, ends[1]) == load_pcie_capacity(facts, ends[3]));
}

static void compare_pairs(struct matrix *matrix, double *scratch)
{
	const struct peer_copies *copies = matrix->copies;

	for (size_t i = 0; i < copies->count; i++) {
		const struct measurement *measured = &copies->items[i].measured;
		struct pair_verdict *verdict = &matrix->verdicts[i];

		LIST_EACH (other, copies)
			if (are_like_pairs(matrix, &copies->items[i], other))
				scratch[verdict->like_pairs++] = other->measured.figure;
		verdict->typical = upper_median(scratch, verdict->like_pairs);
		verdict->bad = matrix->of_wrong_values
				       ? measured->end == LOAD_WRONG
				       : measured->figure < LEAST_SHARE * verdict->typical;
	}
}

static void rate_gpus(const struct matrix *matrix, double *scratch)
{
	for (size_t gpu = 0; gpu < matrix->count; gpu++) {
		size_t count = 0;

		LIST_EACH (copy, matrix->copies)
			if ((copy->from == gpu || copy->to == gpu) && copy->measured.end == LOAD_OK)
				scratch[count++] = copy->measured.figure;
		if (count)
			figure_set(&matrix->gpus[gpu]->figures, FIGURE_PEER_RATE,
				   upper_median(scratch, count));
	}
}

/* Whether all that it sends, or all that it receives, is bad, with at least two partners. */
static const struct peer_copy *all_bad(const struct matrix *matrix, size_t gpu, bool sending,
				       size_t *partners)
{
	const struct peer_copy *found = NULL;

	*partners = 0;
	for (size_t i = 0; i < matrix->copies->count; i++) {
		const struct peer_copy *copy = &matrix->copies->items[i];

		if ((sending ? copy->from : copy->to) != gpu)
			continue;
		if (!matrix->verdicts[i].bad)
			return NULL;
		found = copy;
		++*partners;
	}
	return *partners > 1 ? found : NULL;
}

static void explain_pairs_of(struct matrix *matrix, size_t gpu)
{
	for (size_t i = 0; i < matrix->copies->count; i++)
		matrix->verdicts[i].explained |=
			matrix->copies->items[i].from == gpu || matrix->copies->items[i].to == gpu;
}

static void judge_gpu(struct matrix *matrix, size_t gpu)
{
	struct judge judge = matrix->judge;
	size_t partners = 0;
	const struct peer_copy *bad = all_bad(matrix, gpu, true, &partners);
	const char *direction = bad ? "to" : "from";

	bad = bad ? bad : all_bad(matrix, gpu, false, &partners);
	if (!bad)
		return;
	judge.device = gpu_device(matrix->gpus[gpu]);
	if (matrix->of_wrong_values)
		judge_fail(&judge, "gives wrong values in copies %s each of %zu GPUs", direction,
			   partners)
			->severity = SEVERITY_BROKEN;
	else
		judge_fail(&judge,
			   "is slow: %.0f GB/s %s each of %zu GPUs, where other pairs reach %.0f",
			   bad->measured.figure, direction, partners,
			   matrix->verdicts[bad - matrix->copies->items].typical);
	explain_pairs_of(matrix, gpu);
}

static bool is_unexplained(const struct matrix *matrix, size_t pair)
{
	return matrix->verdicts[pair].bad && !matrix->verdicts[pair].explained;
}

static bool is_exception(const struct matrix *matrix, size_t pair)
{
	const struct peer_copy *copies = matrix->copies->items;
	size_t bad = 0;

	for (size_t i = 0; i < matrix->copies->count; i++)
		bad += is_unexplained(matrix, i) &&
		       are_like_pairs(matrix, &copies[pair], &copies[i]);
	return bad * EXCEPTION_ONE_IN <= matrix->verdicts[pair].like_pairs;
}

/* Either end or the path may be at fault, so it is the node's. */
static void judge_link(struct matrix *matrix, size_t pair)
{
	const struct peer_copy *copy = &matrix->copies->items[pair];
	const struct device from = gpu_device(matrix->gpus[copy->from]);
	const struct device to = gpu_device(matrix->gpus[copy->to]);

	if (matrix->of_wrong_values)
		judge_fail(&matrix->judge, "the link from %s to %s %s", from.name, to.name,
			   copy->measured.why)
			->severity = SEVERITY_BROKEN;
	else
		judge_fail(
			&matrix->judge,
			"the link from %s to %s is slow: %.0f GB/s, where other pairs reach %.0f",
			from.name, to.name, copy->measured.figure, matrix->verdicts[pair].typical);
	for (size_t i = 0; i < matrix->copies->count; i++)
		matrix->verdicts[i].explained |= matrix->copies->items[i].from == copy->to &&
						 matrix->copies->items[i].to == copy->from;
}

static double past_rate(const struct matrix *matrix, size_t gpu)
{
	return load_past_figure(matrix->judge.evidence, matrix->gpus[gpu], FIGURE_PEER_RATE);
}

static bool is_below_past(const struct matrix *matrix, size_t gpu)
{
	const struct tallies *figures = &matrix->gpus[gpu]->figures;

	return figure_known(figures, FIGURE_PEER_RATE) &&
	       figure_get(figures, FIGURE_PEER_RATE) < LEAST_SHARE * past_rate(matrix, gpu);
}

/* Two GPUs have one link, so what befalls both is no coincidence. */
static void judge_against_past(const struct matrix *matrix)
{
	struct judge judge = matrix->judge;
	size_t below = 0;
	struct note words;

	for (size_t gpu = 0; gpu < matrix->count; gpu++)
		below += is_below_past(matrix, gpu);
	for (size_t gpu = 0; gpu < matrix->count; gpu++) {
		if (!is_below_past(matrix, gpu))
			continue;
		TEXT_FORMAT(words.text, "%.0f GB/s, and in earlier sweeps %.0f",
			    figure_get(&matrix->gpus[gpu]->figures, FIGURE_PEER_RATE),
			    past_rate(matrix, gpu));
		if (below < matrix->count) {
			judge.device = gpu_device(matrix->gpus[gpu]);
			judge_fail(&judge, "is slow with its peers: %s", words.text);
			continue;
		}
		if (below > 2)
			judge_unknown(&judge, "copies between GPUs reach %s" ALIKE_ON_ALL,
				      words.text);
		else
			judge_fail(&judge, "the link between the two GPUs is slow: %s", words.text);
		return;
	}
}

static void judge_matrix(struct matrix *matrix)
{
	const struct findings *findings = matrix->judge.findings;
	const size_t before = findings->count;
	size_t good = 0;

	for (size_t i = 0; i < matrix->copies->count; i++)
		good += !matrix->verdicts[i].bad;
	if (!good && (matrix->count > 2 || past_rate(matrix, 0) <= 0)) {
		judge_unknown(&matrix->judge,
			      "every copy between GPUs gave wrong values" ALIKE_ON_ALL);
		return;
	}
	for (size_t gpu = 0; gpu < matrix->count; gpu++)
		judge_gpu(matrix, gpu);
	for (size_t i = 0; i < matrix->copies->count; i++)
		if (is_unexplained(matrix, i) &&
		    (matrix->of_wrong_values || is_exception(matrix, i)))
			judge_link(matrix, i);
	if (findings->count == before)
		judge_against_past(matrix);
}

void load_judge_copies(const struct evidence *evidence, struct gpu *const *gpus, size_t count,
		       const struct peer_copies *copies, struct findings *findings)
{
	double *scratch = must_allocate(calloc(copies->count + 1, sizeof(*scratch)));
	struct matrix matrix = { { evidence, check_find(SWEEP_CHECK), .findings = findings },
				 gpus,
				 count,
				 copies,
				 must_allocate(
					 calloc(copies->count + 1, sizeof(*matrix.verdicts))) };

	for (size_t i = 0; i < count; i++)
		matrix.over_pcie |= !fact_true(gpus[i]->health.nvlinks) &&
				    !fact_true(gpus[i]->health.xgmi_links);
	LIST_EACH (copy, copies)
		matrix.of_wrong_values |= copy->measured.end == LOAD_WRONG;
	compare_pairs(&matrix, scratch);
	rate_gpus(&matrix, scratch);
	judge_matrix(&matrix);
	free(matrix.verdicts);
	free(scratch);
}
