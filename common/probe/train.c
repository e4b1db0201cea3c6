/* probe train: the same small training on every GPU, whose results must agree. */
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "load/tool.h"
#include "probe/train_run.h"
#include "report/public_json.h"
#include "report/table.h"

#define LEAST_SHARE 0.8
/* A failed test counts only if it recurs. */
#define STARTS_TO_JUDGE 2

enum symptom {
	SYMPTOM_NONE,
	SYMPTOM_UNTESTED,
	SYMPTOM_STUCK,
	SYMPTOM_ERROR,
	SYMPTOM_BAD_LOSS,
	SYMPTOM_ODD_RESULT, /* unlike a majority that agrees */
	SYMPTOM_NO_MAJORITY,
	SYMPTOM_SLOW,
};

struct trainings {
	struct probe_run *run;
	size_t count; /* 1 for the processor */
	struct training_result results[MOST_DEVICES];
	double rates[MOST_DEVICES];
	int starts[MOST_DEVICES];
	int retries[MOST_DEVICES];
};

static int prepare(const struct probe_run *run, struct error *err)
{
	char path[PATH_MAX];

	if (!run->gpus.count && run->look.survey.facts.gpus.count)
		return error_set(err, "no GPU can be loaded");
	return tool_find(&run->setup->source, PYTHON, PYTORCH_SOURCE, path, err);
}

static bool learns(const struct training_result *result)
{
	return result->done && result->finite && result->last_loss < result->first_loss;
}

/* Of the GPUs of this one's model that learn: all, or those with this digest. */
static size_t count_alike(const struct trainings *all, size_t gpu, const char *digest)
{
	struct gpu *const *gpus = all->run->gpus.items;
	size_t alike = 0;

	for (size_t i = 0; i < all->run->gpus.count; i++)
		alike += learns(&all->results[i]) &&
			 strcmp(gpus[i]->model, gpus[gpu]->model) == 0 &&
			 (!digest || strcmp(all->results[i].digest, digest) == 0);
	return alike;
}

static enum symptom compare_result(const struct trainings *all, size_t gpu)
{
	const size_t peers = count_alike(all, gpu, NULL);

	if (2 * count_alike(all, gpu, all->results[gpu].digest) > peers || !peers)
		return SYMPTOM_NONE;
	for (size_t i = 0; i < all->count; i++)
		if (2 * count_alike(all, gpu, all->results[i].digest) > peers)
			return SYMPTOM_ODD_RESULT;
	return SYMPTOM_NO_MAJORITY;
}

static enum symptom symptom_of(const struct trainings *all, size_t gpu)
{
	static struct pattern of_setup = { "out of memory|no kernel image|determinis|driver" };
	const struct training_result *result = &all->results[gpu];

	if (result->stuck)
		return SYMPTOM_STUCK;
	if (!result->done)
		return result->started && !pattern_matches(&of_setup, result->error)
			       ? SYMPTOM_ERROR
			       : SYMPTOM_UNTESTED;
	if (!learns(result))
		return SYMPTOM_BAD_LOSS;
	if (compare_result(all, gpu))
		return compare_result(all, gpu);
	return result->tokens_per_s < LEAST_SHARE * probe_peer_median(all->run, all->rates, gpu)
		       ? SYMPTOM_SLOW
		       : SYMPTOM_NONE;
}

/* What fails on every GPU of several is more likely PyTorch's installation than they. */
static bool fails_everywhere(const struct trainings *all)
{
	for (size_t i = 0; i < all->count; i++)
		if (learns(&all->results[i]))
			return false;
	return true;
}

static void judge(const struct trainings *all, size_t gpu)
{
	struct probe_run *run = all->run;
	const struct training_result *result = &all->results[gpu];
	const struct device device =
		run->gpus.count ? gpu_device(run->gpus.items[gpu]) : (struct device){ 0 };
	const enum severity severity = fails_everywhere(all) ? SEVERITY_DEGRADED : SEVERITY_BROKEN;
	const enum symptom symptom = symptom_of(all, gpu);

	if (symptom > SYMPTOM_STUCK && all->starts[gpu] < STARTS_TO_JUDGE) {
		probe_find(run, STATUS_UNKNOWN, &device,
			   "missed once, and could not be tried again");
		return;
	}
	switch (symptom) {
	case SYMPTOM_NONE:
		probe_find(run, STATUS_OK, &device, "trains");
		break;
	case SYMPTOM_UNTESTED:
		probe_find(run, STATUS_UNKNOWN, &device, "was not trained on: %s", result->error);
		break;
	case SYMPTOM_STUCK:
		probe_find(run, STATUS_FAIL, &device, "hung in training, and cannot be freed")
			->action = ACTION_REBOOT;
		break;
	case SYMPTOM_ERROR:
		probe_find(run, fails_everywhere(all) ? STATUS_UNKNOWN : STATUS_FAIL, &device,
			   "fails to train: %s", result->error)
			->severity = severity;
		break;
	case SYMPTOM_BAD_LOSS:
		probe_find(run, STATUS_FAIL, &device, "trains to a loss that %s",
			   result->finite ? "does not fall" : "is not finite")
			->severity = severity;
		break;
	case SYMPTOM_ODD_RESULT:
		probe_find(run, STATUS_FAIL, &device, "trains to another result than its peers")
			->severity = severity;
		break;
	case SYMPTOM_NO_MAJORITY:
		probe_find(run, STATUS_UNKNOWN, &device,
			   "trains to another result than its peers, and no majority agrees");
		break;
	case SYMPTOM_SLOW:
		probe_find(run, STATUS_FAIL, &device,
			   "is a straggler: %.0f tokens/s, and its peers %.0f",
			   result->tokens_per_s, probe_peer_median(run, all->rates, gpu));
	}
}

/* Alone, since an error or a hang on one GPU can spoil the process for those after it. */
static void train_again(struct trainings *all, size_t gpu)
{
	struct probe_run *run = all->run;
	struct training_result *result = &all->results[gpu];
	struct error err;

	if (training_run(run, run->gpus.count ? &run->gpus.items[gpu] : NULL, run->gpus.count > 0,
			 result, &err) < 0)
		TEXT_COPY(result->error, err.text);
	all->rates[gpu] = result->tokens_per_s;
	all->starts[gpu] += result->started;
	all->retries[gpu]++;
}

/* Returns whether it tried any. A retry may be a GPU's first start, or make its peers look odd. */
static bool retry_suspects(struct trainings *all)
{
	bool again[MOST_DEVICES] = { false };
	bool any = false;

	for (size_t i = 0; i < all->count; i++)
		again[i] = symptom_of(all, i) != SYMPTOM_NONE && all->starts[i] < STARTS_TO_JUDGE &&
			   all->retries[i] < STARTS_TO_JUDGE;
	for (size_t i = 0; i < all->count; i++) {
		if (again[i] && probe_may_go_on(all->run)) {
			train_again(all, i);
			any = true;
		}
	}
	return any;
}

static void report(const struct trainings *all)
{
	static const char *const headings[] = { "DEVICE", "FIRST LOSS", "LAST LOSS",
						"RESULT", "TOKENS/S",   NULL };
	struct probe_run *run = all->run;
	struct libscols_table *table = table_create(headings, "  ", false, run->text);
	size_t slowest = 0;

	for (size_t i = 0; i < all->count; i++) {
		const struct training_result *result = &all->results[i];
		const struct gpu *gpu = run->gpus.count ? run->gpus.items[i] : NULL;
		struct libscols_line *line = table_add_line(table, NULL);
		json_t *row = gpu ? probe_add_gpu_row(run, gpu) : run->figures;

		table_set_text(line, 0, gpu ? gpu_device(gpu).name : "cpu");
		table_set_figure(line, 1, result->finite ? result->first_loss : -1);
		table_set_figure(line, 2, result->finite ? result->last_loss : -1);
		table_set_text(line, 3, result->digest);
		table_set_number(line, 4,
				 result->done ? fact_of((int64_t)result->tokens_per_s)
					      : fact_absent());
		if (result->finite) {
			json_object_set_new(row, "first_loss", figure_to_json(result->first_loss));
			json_object_set_new(row, "last_loss", figure_to_json(result->last_loss));
		}
		if (!result->done)
			continue;
		json_object_set_new(row, "digest", json_string(result->digest));
		json_object_set_new(row, "tokens_per_s", figure_to_json(result->tokens_per_s));
		if (!all->results[slowest].done || all->rates[i] < all->rates[slowest])
			slowest = i;
	}
	table_finish(table);
	if (!run->gpus.count || probe_peer_median(run, all->rates, slowest) <= 0)
		return;

	const struct device device = gpu_device(run->gpus.items[slowest]);

	json_object_set_new(run->figures, "slowest", json_string(device.name));
	fprintf(run->text, "slowest: %s, at %.0f%% of its peers\n", device.name,
		100 * all->rates[slowest] / probe_peer_median(run, all->rates, slowest));
}

static void train_all(struct trainings *all)
{
	for (size_t i = 0; i < all->count; i++) {
		all->rates[i] = all->results[i].tokens_per_s;
		all->starts[i] = all->results[i].started;
	}
	while (retry_suspects(all))
		continue;
	for (size_t i = 0; i < all->count; i++) {
		const bool recovered = all->starts[i] > 1 && symptom_of(all, i) == SYMPTOM_NONE;
		judge(all, i);
		if (recovered && all->run->gpus.count)
			facts_note(&all->run->look.survey.facts, "%s passed at the second try",
				   gpu_device(all->run->gpus.items[i]).name);
	}
	report(all);
}

static void load_node(struct probe_run *run)
{
	struct trainings *all = must_allocate(calloc(1, sizeof(*all)));
	struct error err;

	all->run = run;
	all->count = run->gpus.count ? run->gpus.count : 1;
	if (training_run(run, run->gpus.items, run->gpus.count, all->results, &err) < 0)
		probe_find(run, STATUS_UNKNOWN, NULL, "cannot run: %s", err.text);
	else
		train_all(all);
	free(all);
}

const struct probe train_probe = { "train", PROBE_PREFIX "train", "", prepare, load_node };
