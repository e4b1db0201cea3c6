#include "check/load_training.h"

#include <string.h>

#include "check/judge.h"

#define LEAST_SHARE 0.8
#define NONE_TRAINS "; no GPU here passes the training test, so the software may be the cause"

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

static bool learns(const struct training_result *result)
{
	return result->end == LOAD_OK && result->finite && result->last_loss < result->first_loss;
}

/* Of the GPUs of this one's model that learn: all, or those with this digest. */
static size_t count_alike(const struct trainings *all, size_t gpu, const char *digest)
{
	struct gpu *const *gpus = all->gpus;
	size_t alike = 0;

	for (size_t i = 0; i < all->count; i++)
		alike += learns(&all->results[i]) &&
			 strcmp(gpus[i]->model, gpus[gpu]->model) == 0 &&
			 (!digest || strcmp(all->results[i].digest, digest) == 0);
	return alike;
}

static enum symptom compare_result(const struct trainings *all, size_t gpu)
{
	const size_t peers = count_alike(all, gpu, NULL);

	if (2 * count_alike(all, gpu, all->results[gpu].digest) > peers)
		return SYMPTOM_NONE;
	for (size_t i = 0; i < all->count; i++)
		if (2 * count_alike(all, gpu, all->results[i].digest) > peers)
			return SYMPTOM_ODD_RESULT;
	return SYMPTOM_NO_MAJORITY;
}

static enum symptom symptom_of(const struct trainings *all, size_t gpu)
{
	const struct training_result *result = &all->results[gpu];

	if (result->end == LOAD_STUCK)
		return SYMPTOM_STUCK;
	if (result->end != LOAD_OK)
		return result->end == LOAD_NOT_RUN ? SYMPTOM_UNTESTED : SYMPTOM_ERROR;
	if (!learns(result))
		return SYMPTOM_BAD_LOSS;
	if (!all->gpus)
		return SYMPTOM_NONE;
	if (compare_result(all, gpu))
		return compare_result(all, gpu);
	return result->tokens_per_s < LEAST_SHARE * trainings_peer_rate(all, gpu) ? SYMPTOM_SLOW
										  : SYMPTOM_NONE;
}

bool training_has_passed(const struct trainings *all, size_t gpu)
{
	return symptom_of(all, gpu) == SYMPTOM_NONE;
}

/* What fails on every GPU of several is more likely PyTorch's installation than they. */
static bool fails_everywhere(const struct trainings *all)
{
	for (size_t i = 0; i < all->count; i++)
		if (learns(&all->results[i]))
			return false;
	return true;
}

static void judge_training(const struct judge *judge, const struct trainings *all, size_t gpu)
{
	const struct training_result *result = &all->results[gpu];
	const enum severity severity = fails_everywhere(all) ? SEVERITY_DEGRADED : SEVERITY_BROKEN;
	const enum symptom symptom = symptom_of(all, gpu);
	const char *loss = result->finite ? "does not fall" : "is not finite";

	if (symptom > SYMPTOM_STUCK && all->starts[gpu] < STARTS_TO_JUDGE) {
		judge_unknown(judge, "failed once, and could not be tried again");
		return;
	}
	switch (symptom) {
	case SYMPTOM_NONE:
		judge_pass(judge);
		break;
	case SYMPTOM_UNTESTED:
		judge_unknown(judge, "was not trained on: %s", result->error);
		break;
	case SYMPTOM_STUCK:
		judge_fail(judge, "hung in training, and cannot be freed")->action = ACTION_REBOOT;
		break;
	case SYMPTOM_ERROR:
		if (fails_everywhere(all))
			judge_unknown(judge, "fails to train: %s", result->error);
		else
			judge_fail(judge, "fails to train: %s", result->error)->severity = severity;
		break;
	case SYMPTOM_BAD_LOSS:
		if (fails_everywhere(all) && all->count > 1)
			judge_unknown(judge, "trains to a loss that %s" NONE_TRAINS, loss);
		else
			judge_fail(judge, "trains to a loss that %s", loss)->severity = severity;
		break;
	case SYMPTOM_ODD_RESULT:
		judge_fail(judge, "trains to another result than its peers")->severity = severity;
		break;
	case SYMPTOM_NO_MAJORITY:
		judge_unknown(judge,
			      "trains to another result than its peers, and no majority agrees");
		break;
	case SYMPTOM_SLOW:
		judge_fail(judge, "is a straggler: %.0f tokens/s, and its peers %.0f",
			   result->tokens_per_s, trainings_peer_rate(all, gpu));
	}
}

void load_judge_trainings(const struct evidence *evidence, const struct trainings *all,
			  struct findings *findings)
{
	struct judge judge = { evidence, check_find(TRAIN_CHECK), .findings = findings };

	for (size_t i = 0; i < all->count; i++) {
		if (all->gpus)
			judge.device = gpu_device(all->gpus[i]);
		judge_training(&judge, all, i);
	}
}
