#include "report/metrics.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define PREFIX "gpu_nhc_"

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

/* node_exporter rejects a file that has a series twice, so those with like labels are merged. */
static void keep_highest(json_t *series, const char *name, const char *value,
			 const struct device *device, int64_t figure)
{
	struct labels labels = { "" };

	add_label(&labels, name, value);
	add_label(&labels, "device", device->name);
	add_label(&labels, "pci", pci_format(device->pci).text);
	if (figure >= json_integer_value(json_object_get(series, labels.text)))
		json_object_set_new(series, labels.text, json_integer(figure));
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
	for (void *at = json_object_iter(series); at; at = json_object_iter_next(series, at))
		fprintf(out, PREFIX "%s{%s} %lld\n", name, json_object_iter_key(at),
			(long long)json_integer_value(json_object_iter_value(at)));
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
		keep_highest(verdicts, "check", finding->check, &finding->device, finding->status);
	LIST_EACH (counter, &state->counters)
		keep_highest(counts, "counter", counter->name, &counter->device, counter->value);
	print_series(out, "check_status", "gauge", "A check's verdict on a device.", verdicts);
	print_series(out, "device_events_total", "counter", "A device's own counter.", counts);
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
	print_gauge(out, "held", "Whether the node waits for an admin.",
		    state->drain.hold != HOLD_NONE);
	print_gauge(out, "paused", "Whether any check is paused.",
		    pauses_in_force(&state->pauses).globs[0] != '\0');
	print_gauge(out, "drain_limit_reached",
		    "Whether drain.limit keeps the node in service with a fault.", run->past_limit);
	print_devices(out, report, state);
	fclose(out);
	return must_allocate(text);
}
