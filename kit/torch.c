/* What needs PyTorch: its rates beside ours, and `probe train`. */
#include <string.h>

#include "base/text.h"
#include "catalog/command.h"
#include "config/data_file.h"
#include "load/engine.h"
#include "loads.h"

#define TORCH_MS 120000
#define TRAIN_MS 150000
#define LARGEST_SIDE "16384"

static const struct rate {
	enum gpu_figure figure;
	const char *name;
	const char *unit;
	int goal_percent;
} rates[] = {
	{ FIGURE_MEMORY_RATE, "memory", "GB/s", 90 },
	{ FIGURE_COMPUTE_RATE, "BF16", "TFLOP/s", 50 },
};

/* The script gives its rates under our keys. */
static void compare(struct loads *loads, const json_t *said, const struct rate *rate)
{
	const double ours = loads_figure(loads->test, loads->gpus[0]->pci, rate->figure);
	const double theirs =
		json_number_value(json_object_get(said, gpu_figure_keys[rate->figure]));

	if (theirs <= 0)
		loads_say(loads, ENDING_NOT_RUN, "it gave no rate for %s", rate->name);
	else if (ours <= 0)
		loads_say(loads, ENDING_NOT_RUN, "%s %.0f %s, but the GPU test gave no figure",
			  rate->name, theirs, rate->unit);
	else
		loads_say(loads,
			  100 * ours >= rate->goal_percent * theirs ? ENDING_PASSED : ENDING_MISSED,
			  "%s, our %.0f %s is %.1f%% of its %.0f; the goal is %d%%", rate->name,
			  ours, rate->unit, 100 * ours / theirs, theirs, rate->goal_percent);
}

void load_torch(struct loads *loads)
{
	struct words variables = { 0 };
	char script[PATH_MAX];

	TEXT_FORMAT(script, "%s/torch_rates.py", loads->kit->folder);
	load_show_gpus(loads->source.facts, loads->gpus, 1, &variables);

	const struct ran ran =
		kit_run_program(WORDS("python3", script, "cuda", LARGEST_SIDE),
				words_vector(&variables), deadline_within(loads->end, TORCH_MS));
	json_t *said = loads_find_json(ran.text);
	const char *nccl = data_file_string(said, "nccl");

	loads_keep(loads, "torch_rates.py", ran.text);
	TEXT_COPY(loads->torch_nccl, nccl ? nccl : "");
	if (ran.status == EXIT_CANNOT_RUN)
		loads_say(loads, ENDING_NOT_RUN, "there is no python3");
	else if (data_file_string(said, "unavailable"))
		loads_say(loads, ENDING_NOT_RUN, "%s", data_file_string(said, "unavailable"));
	else if (ran.status != 0 || !said)
		loads_say(loads, ENDING_FAILED, "its rates could not be measured; see below");
	else
		for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
			compare(loads, said, &rates[i]);
	json_decref(said);
	free(ran.text);
	words_free(&variables);
}

void load_train(struct loads *loads)
{
	const struct ran ran = kit_run_own(loads->kit, WORDS("gpu-nhc", "probe", "train", "--json"),
					   NULL, deadline_within(loads->end, TRAIN_MS));
	json_t *report = loads_find_json(ran.text);
	const char *why = loads_why_not_passed(report);

	loads_keep(loads, "probe train", ran.text);
	if (!why)
		loads_say(loads, ENDING_PASSED, "in %.1f s", ran.ms / 1000);
	else if (report && !json_object_get(json_object_get(report, "probe"), "torch_version"))
		loads_say(loads, ENDING_NOT_RUN, "%s", why);
	else
		loads_say(loads, ENDING_FAILED, "%s", why);
	json_decref(report);
	free(ran.text);
}
