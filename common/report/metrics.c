#include "report/metrics.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define PREFIX "gpu_nhc_"

static const struct device whole_node = { .kind = DEVICE_NODE };

/* Room for three labels in which every character is escaped. */
struct labels {
	char text[8 * DEVICE_NAME_SIZE];
};

static void add_label(struct labels *labels, const char *name, const char *value)
{
	char plain[DEVICE_NAME_SIZE];

	TEXT_COPY(plain, value);
	if (!plain[0])
		return;
	TEXT_APPEND(labels->text, "%s%s=\"", labels->text[0] ? "," : "", name);
	for (const char *at = plain; *at; at++)
		TEXT_APPEND(labels->text, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
	TEXT_APPEND(labels->text, "\"");
}

/* node_exporter rejects a file that has a series twice, so those with like labels are merged.
 * Takes the reference to `figure`. */
static void keep_highest(json_t *series, const char *name, const char *value,
			 const struct device *device, json_t *figure)
{
	struct labels labels = { "" };

	add_label(&labels, name, value);
	add_label(&labels, "device", device->name);
	add_label(&labels, "pci", pci_format(device->pci).text);
	if (json_number_value(figure) >= json_number_value(json_object_get(series, labels.text)))
		json_object_set(series, labels.text, figure);
	json_decref(figure);
}

static void announce(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

/* Takes the reference to `series`. */
static void print_series(FILE *out, const char *name, const char *type, const char *help,
			 json_t *series)
{
	announce(out, name, type, help);
	for (void *at = json_object_iter(series); at; at = json_object_iter_next(series, at)) {
		const json_t *figure = json_object_iter_value(at);

		fprintf(out, PREFIX "%s{%s} ", name, json_object_iter_key(at));
		if (json_is_integer(figure))
			fprintf(out, "%lld\n", (long long)json_integer_value(figure));
		else
			fprintf(out, "%.15g\n", json_real_value(figure));
	}
	json_decref(series);
}

static void print_gauge(FILE *out, const char *name, const char *help, double value)
{
	announce(out, name, "gauge", help);
	fprintf(out, PREFIX "%s %.15g\n", name, value);
}

static void print_devices(FILE *out, const struct report *report, const struct state *state)
{
	json_t *verdicts = must_allocate(json_object());
	json_t *counts = must_allocate(json_object());

	LIST_EACH (finding, report->findings)
		keep_highest(verdicts, "check", finding->check, &finding->device,
			     json_integer(finding->status));
	LIST_EACH (counter, &state->counters)
		keep_highest(counts, "counter", counter->name, &counter->device,
			     json_integer(counter->value));
	print_series(out, "check_status", "gauge", "A check's verdict on a device.", verdicts);
	print_series(out, "device_events_total", "counter", "A device's own counter.", counts);
}

static void print_test_figures(FILE *out, const struct state *state)
{
	const struct sweep_record *sweep = &state->last_sweep;
	json_t *figures = must_allocate(json_object());
	json_t *bandwidth = must_allocate(json_object());

	LIST_EACH (record, &state->gpu_tests)
		for (enum gpu_figure figure = 0; figure < FIGURE_COUNT; figure++)
			if (figure_known(&record->latest, figure))
				keep_highest(figures, "figure", gpu_figure_keys[figure],
					     &record->gpu,
					     json_real(figure_get(&record->latest, figure)));
	if (sweep->busbw_mb_s)
		keep_highest(bandwidth, "engine", sweep->engine, &whole_node,
			     json_integer(sweep->busbw_mb_s * 1000000));
	print_series(out, "test_figure", "gauge", "What a GPU reached in its last tests.", figures);
	print_series(out, "sweep_bus_bytes_per_second", "gauge",
		     "The bus bandwidth of the last all-reduce.", bandwidth);
}

static void print_tests(FILE *out, const struct state *state)
{
	const struct sweep_record *sweep = &state->last_sweep;
	json_t *times = must_allocate(json_object());
	json_t *verdicts = must_allocate(json_object());

	LIST_EACH (record, &state->gpu_tests) {
		if (!record->tested_at)
			continue;
		keep_highest(times, "check", GPU_TEST_CHECK, &record->gpu,
			     json_integer(record->tested_at));
		keep_highest(verdicts, "check", GPU_TEST_CHECK, &record->gpu,
			     json_integer(record->status));
	}
	if (sweep->at) {
		keep_highest(times, "check", SWEEP_CHECK, &whole_node, json_integer(sweep->at));
		keep_highest(verdicts, "check", SWEEP_CHECK, &whole_node,
			     json_integer(sweep->status.value));
	}
	print_series(out, "test_timestamp_seconds", "gauge", "When a load test last ran.", times);
	print_series(out, "test_status", "gauge", "Its verdict.", verdicts);
	print_test_figures(out, state);
}

char *metrics_format(const struct report *report, const struct state *state,
		     const struct run_figures *run)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_allocate(open_memstream(&text, &size));
	struct labels info = { "" };

	add_label(&info, "version", PACKAGE_VERSION);
	add_label(&info, "mode", report->mode);
	add_label(&info, "node", report->node);
	print_series(out, "info", "gauge", "The release, the mode and the name in Slurm.",
		     json_pack("{si}", info.text, 1));
	print_gauge(out, "status", "The worst verdict: 0 ok, 1 warn, 2 unknown, 3 fail.",
		    findings_status(report->findings));
	print_gauge(out, "last_run_timestamp_seconds", "When the last health run ended.",
		    (double)run->ended);
	print_gauge(out, "run_duration_seconds", "How long it took.", (double)run->took_ms / 1000);
	if (fact_measured(run->drained))
		print_gauge(out, "drained", "Whether gpu-nhc has the node drained.",
			    (double)run->drained.value);
	announce(out, "drains_total", "counter", "How often gpu-nhc has drained the node.");
	fprintf(out, PREFIX "drains_total %lld\n", (long long)state->drains);
	print_gauge(out, "held", "Whether the node waits for an admin.",
		    state->drain.hold != HOLD_NONE);
	print_gauge(out, "paused", "Whether any check is paused.",
		    pauses_in_force(&state->pauses).globs[0] != '\0');
	print_gauge(out, "drain_limit_reached",
		    "Whether drain.limit keeps the node in service with a fault.", run->past_limit);
	print_devices(out, report, state);
	print_tests(out, state);
	fclose(out);
	return must_allocate(text);
}
