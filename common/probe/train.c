/* probe train: the same small training on every GPU, whose results must agree. */
#include "check/load_training.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/train_report.h"

static int prepare(const struct probe_run *run, struct error *err)
{
	if (!run->gpus.count && run->look.survey.facts.gpus.count)
		return error_set(err, "no GPU can be loaded");
	return torch_engine.find(&(struct load_request){ &run->setup->source }, err);
}

static void say_turn(size_t device, size_t count)
{
	progress_say("train: device %zu of %zu", device + 1, count);
}

/* On so many of the GPUs from `first` on, or on the processor if the node has none. */
static struct load_result train(struct probe_run *run, size_t first, size_t count)
{
	const struct source source = survey_source(&run->look.survey, run->setup, &run->look.state);
	struct load_request request = { &source, .on_turn = say_turn };
	struct load_result result = { .measured.end = LOAD_NOT_RUN };

	if (run->gpus.count) {
		request.gpus = run->gpus.items + first;
		request.count = count;
	}
	progress_say("train: loading PyTorch");
	torch_engine.measure(&request, &result);
	report_torch_version(result.version, run->figures);
	return result;
}

/* Alone, since an error or a hang on one GPU can spoil the process for those after it. */
static void train_again(struct probe_run *run, struct trainings *all, size_t gpu)
{
	struct load_result result = train(run, gpu, 1);

	all->results[gpu] = result.trainings.items[0];
	all->starts[gpu] += all->results[gpu].started;
	load_result_free(&result);
}

/* Returns whether it tried any. A retry may be a GPU's first start, or make its peers look odd. */
static bool retry_suspects(struct probe_run *run, struct trainings *all, int *retries)
{
	bool again[MOST_DEVICES] = { false };
	bool any = false;

	for (size_t i = 0; i < all->count; i++)
		again[i] = !training_has_passed(all, i) && all->starts[i] < STARTS_TO_JUDGE &&
			   retries[i] < STARTS_TO_JUDGE;
	for (size_t i = 0; i < all->count; i++) {
		if (again[i] && probe_may_go_on(run)) {
			train_again(run, all, i);
			retries[i]++;
			any = true;
		}
	}
	return any;
}

static void confirm_and_judge(struct probe_run *run, struct training_results *results)
{
	struct survey *survey = &run->look.survey;
	const struct evidence evidence = survey_evidence(survey, run->setup, &run->look.state);
	struct trainings all = { run->gpus.count ? run->gpus.items : NULL, results->count,
				 results->items };
	int retries[MOST_DEVICES] = { 0 };

	for (size_t i = 0; i < all.count; i++)
		all.starts[i] = all.results[i].started;
	while (retry_suspects(run, &all, retries))
		continue;
	load_judge_trainings(&evidence, &all, &run->findings);
	for (size_t i = 0; all.gpus && i < all.count; i++)
		if (all.starts[i] > 1 && training_has_passed(&all, i))
			facts_note(&survey->facts, "%s passed at the second try",
				   gpu_device(all.gpus[i]).name);
	report_trainings(&all, run->figures, run->text);
}

static void load_node(struct probe_run *run)
{
	struct load_result result = train(run, 0, run->gpus.count);

	if (result.measured.end == LOAD_OK)
		confirm_and_judge(run, &result.trainings);
	else
		probe_find(run, STATUS_UNKNOWN, NULL, "cannot run: %s%s%s", result.measured.why,
			   result.advice ? "; " : "", result.advice ? result.advice : "");
	load_result_free(&result);
}

const struct probe train_probe = { "train", TRAIN_CHECK, "", prepare, load_node };
