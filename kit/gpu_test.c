/* The GPU test as users meet it: short in the prolog, and full in `probe cuda`. */
#include <string.h>

#include "base/text.h"
#include "loads.h"

#define SHORT_GOAL_S 3
#define FULL_GOAL_S 10
#define PROLOG_MS 60000
#define PROBE_MS 150000
/* The prologs that are timed count up from 1. */
#define JOB "1000"

static size_t count_in(const char *text, const char *word)
{
	size_t count = 0;

	for (const char *at = text; (at = strstr(at, word)); at++)
		count++;
	return count;
}

/* A prolog lets the job run whatever goes wrong with us, so only its record shows a pass. */
void load_deep(struct loads *loads)
{
	const struct kit *kit = loads->kit;
	const struct deadline deadline = deadline_within(loads->end, PROLOG_MS);
	char gpus[MOST_DEVICES * 4] = "SLURM_JOB_GPUS=0";
	size_t readable = 0;

	LIST_EACH (gpu, &kit->facts.gpus)
		if (fact_is(gpu->health.access, ACCESS_OK) && readable++)
			TEXT_APPEND(gpus, ",%zu", readable - 1);

	const struct ran prolog =
		kit_run_own(kit, WORDS("gpu-nhc-job", "prolog", "--level", "deep"),
			    WORDS("SLURM_JOB_ID=" JOB, gpus, "CUDA_VISIBLE_DEVICES="), deadline);
	const struct ran record =
		kit_run_own(kit, WORDS("gpu-nhc", "job", "--json", JOB), NULL, deadline);
	const size_t passed = count_in(record.text, "\"cuda_passed\": true");

	loads_keep(loads, "what it said", prolog.text);
	loads_keep(loads, "its record", record.text);
	if (prolog.status != 0 || passed != loads->count)
		loads_say(loads, ENDING_FAILED, "%zu of %zu GPU%s passed; see below", passed,
			  loads->count, text_plural(loads->count));
	else
		loads_say(loads, prolog.ms <= SHORT_GOAL_S * 1000 ? ENDING_PASSED : ENDING_MISSED,
			  "%zu GPU%s in %.2f s; the goal is %d s", passed, text_plural(passed),
			  prolog.ms / 1000, SHORT_GOAL_S);
	free(prolog.text);
	free(record.text);
}

static struct ran run_probe(const struct loads *loads)
{
	return kit_run_own(loads->kit, WORDS("gpu-nhc", "probe", "cuda", "--json"), NULL,
			   deadline_within(loads->end, PROBE_MS));
}

static void show_figures(const struct loads *loads)
{
	for (size_t i = 0; i < loads->count; i++) {
		const struct pci_address pci = loads->gpus[i]->pci;

		fprintf(loads->kit->summary,
			"           %s: %.0f TFLOP/s, %.0f GB/s over %.0f MiB, host %.0f and %.0f "
			"GB/s\n",
			pci_format(pci).text, loads_figure(loads->test, pci, FIGURE_COMPUTE_RATE),
			loads_figure(loads->test, pci, FIGURE_MEMORY_RATE),
			loads_figure(loads->test, pci, FIGURE_MEMORY_TESTED),
			loads_figure(loads->test, pci, FIGURE_UPLOAD_RATE),
			loads_figure(loads->test, pci, FIGURE_DOWNLOAD_RATE));
	}
}

void load_test(struct loads *loads)
{
	const struct ran ran = run_probe(loads);

	loads->test = loads_find_json(ran.text);
	loads_keep(loads, "probe cuda", ran.text);
	free(ran.text);
	if (loads_why_not_passed(loads->test)) {
		loads_say(loads, ENDING_FAILED, "%s", loads_why_not_passed(loads->test));
		return;
	}
	loads_say(loads, ran.ms <= FULL_GOAL_S * 1000 ? ENDING_PASSED : ENDING_MISSED,
		  "%zu GPU%s in %.2f s; the goal is %d s", loads->count, text_plural(loads->count),
		  ran.ms / 1000, FULL_GOAL_S);
	show_figures(loads);
}

struct range {
	double least, most;
};

struct repeats {
	int64_t runs, failures;
	struct range seconds, compute, memory; /* the last two of the runs that passed */
};

static void widen(struct range *range, double value)
{
	if (!range->most || value < range->least)
		range->least = value;
	if (value > range->most)
		range->most = value;
}

static void repeat_once(const struct loads *loads, struct repeats *done)
{
	const struct ran ran = run_probe(loads);
	json_t *report = loads_find_json(ran.text);
	char what[32];

	TEXT_FORMAT(what, "run %lld", (long long)++done->runs);
	widen(&done->seconds, ran.ms / 1000);
	if (loads_why_not_passed(report)) {
		done->failures++;
		loads_keep(loads, what, ran.text);
	}
	for (size_t i = 0; i < loads->count && !loads_why_not_passed(report); i++) {
		widen(&done->compute,
		      loads_figure(report, loads->gpus[i]->pci, FIGURE_COMPUTE_RATE));
		widen(&done->memory, loads_figure(report, loads->gpus[i]->pci, FIGURE_MEMORY_RATE));
	}
	json_decref(report);
	free(ran.text);
}

/* Each run is the whole test, and is judged against the earlier ones as the daily test is. None is
 * started that the limit might cut short. */
void load_repeat(struct loads *loads)
{
	const long long wanted = loads->kit->options.repeats;
	struct repeats done = { 0 };

	while (done.runs < wanted && deadline_left(loads->end) / 1e3 >
					     2 * (done.runs ? done.seconds.most : FULL_GOAL_S)) {
		kit_show_progress("Run %lld of %lld", (long long)done.runs + 1, wanted);
		repeat_once(loads, &done);
	}
	if (done.runs)
		loads_say(loads, done.failures ? ENDING_FAILED : ENDING_PASSED,
			  "%lld of %lld runs failed; %.1f to %.1f s, %.0f to %.0f TFLOP/s, %.0f to "
			  "%.0f GB/s",
			  (long long)done.failures, (long long)done.runs, done.seconds.least,
			  done.seconds.most, done.compute.least, done.compute.most,
			  done.memory.least, done.memory.most);
	if (done.runs < wanted)
		loads_say(loads, ENDING_MISSED,
			  "the time is up; go on with --loads repeat --repeat %lld",
			  wanted - (long long)done.runs);
}
