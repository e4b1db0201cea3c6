#include "report/last_tests.h"

#include <time.h>

#include "base/duration.h"
#include "base/size.h"
#include "base/text.h"
#include "report/public_json.h"

static const struct {
	enum gpu_figure figure;
	const char *unit;
} headlines[] = {
	{ FIGURE_COMPUTE_RATE, "TFLOP/s" },
	{ FIGURE_MEMORY_RATE, "GB/s in memory" },
	{ FIGURE_UPLOAD_RATE, "GB/s from the host" },
};

/* Over the GPUs that have the figure. */
static void append_range(struct note *words, const char *lead, const struct state *state,
			 enum gpu_figure figure, const char *unit)
{
	int64_t least = INT64_MAX;
	int64_t most = -1;

	LIST_EACH (record, &state->gpu_tests) {
		const int64_t value = (int64_t)(figure_get(&record->latest, figure) + 0.5);

		if (!figure_known(&record->latest, figure))
			continue;
		least = value < least ? value : least;
		most = value > most ? value : most;
	}
	if (most < 0)
		return;
	TEXT_APPEND(words->text, "%s%lld", lead, (long long)least);
	if (most > least)
		TEXT_APPEND(words->text, " to %lld", (long long)most);
	TEXT_APPEND(words->text, " %s", unit);
}

struct note report_last_gpu_test(const struct state *state)
{
	enum status worst = STATUS_OK;
	struct note words = { "" };
	int64_t at = 0;

	LIST_EACH (record, &state->gpu_tests) {
		at = record->tested_at > at ? record->tested_at : at;
		worst = record->status > worst ? record->status : worst;
	}
	if (!at)
		return words;
	TEXT_FORMAT(words.text, "%s, %s", moment_format(at).text, status_names[worst]);
	for (size_t i = 0; i < ARRAY_SIZE(headlines); i++)
		append_range(&words, "; ", state, headlines[i].figure, headlines[i].unit);
	return words;
}

struct note report_last_sweep(const struct state *state)
{
	const struct sweep_record *sweep = &state->last_sweep;
	struct note words = { "" };

	if (!sweep->at)
		return words;
	TEXT_FORMAT(words.text, "%s, %s", moment_format(sweep->at).text,
		    status_names[sweep->status.value]);
	if (sweep->busbw_mb_s)
		TEXT_APPEND(words.text, "; all-reduce %.1f GB/s at %s (%s)",
			    (double)sweep->busbw_mb_s / 1000, size_format(sweep->bytes).text,
			    sweep->engine);
	append_range(&words, "; copies at ", state, FIGURE_PEER_RATE, "GB/s");
	return words;
}

/* The earliest moment of the next automatic test; 0 if there is to be none. */
static int64_t next_test(const struct state *state, const struct config *config)
{
	const struct test_schedule *schedule = &state->schedule;
	const int64_t interval = config_test_interval_s(config);
	const int64_t due =
		schedule->gpu_test_owed || !schedule->tried_at ? 0 : schedule->tried_at + interval;
	const int64_t next = due > schedule->not_before ? due : schedule->not_before;

	return interval && config->mode == MODE_ENFORCE && next > time(NULL) ? next : 0;
}

void report_print_last_tests(const struct state *state, const struct config *config, FILE *out)
{
	const struct note gpu_test = report_last_gpu_test(state);
	const struct note sweep = report_last_sweep(state);

	if (gpu_test.text[0])
		fprintf(out, "GPU test: %s\n", gpu_test.text);
	if (sweep.text[0])
		fprintf(out, "sweep:    %s\n", sweep.text);
	if (state->schedule.trouble[0])
		fprintf(out, "testing:  the last load test gave no result: %s\n",
			state->schedule.trouble);
	if (next_test(state, config))
		fprintf(out, "testing:  the next load test is not before %s\n",
			moment_format(next_test(state, config)).text);
}

static void set_moment(json_t *object, const char *key, int64_t at)
{
	public_set_text(object, key, at ? moment_format(at).text : NULL);
}

static json_t *gpu_to_json(const struct gpu_test_record *record)
{
	json_t *object = must_allocate(json_pack("{ss ss}", "device", record->gpu.name, "pci",
						 pci_format(record->gpu.pci).text));

	set_moment(object, "time", record->tested_at);
	public_set_text(object, "status", record->tested_at ? status_names[record->status] : NULL);
	public_set_figures(object, &record->latest);
	return object;
}

static json_t *sweep_to_json(const struct sweep_record *sweep)
{
	json_t *object =
		must_allocate(json_pack("{ss}", "status", status_names[sweep->status.value]));

	set_moment(object, "time", sweep->at);
	public_set_text(object, "engine", sweep->engine);
	if (sweep->busbw_mb_s) {
		json_object_set_new(object, "busbw_gb_s",
				    figure_to_json((double)sweep->busbw_mb_s / 1000));
		json_object_set_new(object, "bytes", json_integer(sweep->bytes));
	}
	return object;
}

json_t *report_last_tests_to_json(const struct state *state, const struct config *config)
{
	const struct test_schedule *schedule = &state->schedule;
	json_t *object = must_allocate(json_pack(
		"{sb s[]}", "owed", schedule->gpu_test_owed || schedule->sweep_owed, "gpus"));

	LIST_EACH (record, &state->gpu_tests)
		if (record->tested_at || record->latest.count)
			codec_append(object, "gpus", gpu_to_json(record));
	if (state->last_sweep.at)
		json_object_set_new(object, "sweep", sweep_to_json(&state->last_sweep));
	public_set_text(object, "ground", schedule->ground);
	public_set_text(object, "trouble", schedule->trouble);
	set_moment(object, "not_before", next_test(state, config));
	return object;
}
