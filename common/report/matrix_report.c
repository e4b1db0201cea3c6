/* The matrix as a chart, as JSON, and as a manifest from which it can be run again. */
#include "report/matrix_report.h"

#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/size.h"
#include "base/text.h"
#include "report/public_json.h"
#include "report/table.h"

static const char full_bar[] = "############################";

static double spread_percent(const struct cell *cell)
{
	return cell->median > 0 ? 100 * (cell->most - cell->least) / cell->median : 0;
}

static void print_chart(const struct sweep_matrix *matrix, FILE *out)
{
	static const char *const headings[] = { "COLLECTIVE", "GPUS",    "SIZE",
						"GB/S",       "SPREAD%", "MEDIAN BUS BANDWIDTH",
						NULL };
	struct libscols_table *table = table_create(headings, "  ", false, out);
	double highest = 1;

	LIST_EACH (cell, matrix)
		if (cell->figures.median > highest)
			highest = cell->figures.median;
	LIST_EACH (cell, matrix) {
		struct libscols_line *line = table_add_line(table, NULL);
		const size_t length =
			1 + (size_t)(cell->figures.median / highest * (sizeof(full_bar) - 2));

		table_set_text(line, 0, cell->test);
		table_set_number(line, 1, fact_of(cell->gpus));
		table_set_text(line, 2, size_format(cell->figures.bytes).text);
		table_set_figure(line, 3, cell->figures.median);
		table_set_figure(line, 4, spread_percent(&cell->figures));
		table_set_text(line, 5, full_bar + strlen(full_bar) - length);
	}
	fputc('\n', out);
	table_finish(table);
}

static json_t *cell_to_json(const struct matrix_cell *cell)
{
	const struct cell *figures = &cell->figures;

	return json_pack(
		"{ss sI sI sI so so so so}", "test", cell->test, "gpus", (json_int_t)cell->gpus,
		"bytes", (json_int_t)figures->bytes, "samples", (json_int_t)figures->samples,
		"median_busbw_gb_s", figure_to_json(figures->median), "least_busbw_gb_s",
		figure_to_json(figures->least), "most_busbw_gb_s", figure_to_json(figures->most),
		"spread_percent", figure_to_json(spread_percent(figures)));
}

static void set(json_t *manifest, const char *key, const char *value)
{
	const size_t size = strlen(value) + 1;
	char *clean = must_allocate(malloc(size));

	text_copy(clean, size, value);
	if (clean[0])
		json_object_set_new(manifest, key, json_string(clean));
	free(clean);
}

static void set_list(json_t *manifest, const char *key, const struct words *words)
{
	char *list = words_join(words, ",");

	set(manifest, key, list);
	free(list);
}

static void set_numbers(json_t *manifest, const char *key, const struct numbers *numbers,
			bool sizes)
{
	struct words words = { 0 };

	for (size_t i = 0; i < numbers->count; i++) {
		if (sizes)
			words_add(&words, "%s", size_format(numbers->items[i]).text);
		else
			words_add(&words, "%lld", (long long)numbers->items[i]);
	}
	set_list(manifest, key, &words);
	words_free(&words);
}

static json_t *make_manifest(const struct sweep_matrix *matrix, const struct config *config,
			     const struct host *host)
{
	json_t *manifest = must_allocate(json_object());
	char key[32];

	set(manifest, "timestamp_utc", moment_format(time(NULL)).text);
	set(manifest, "hostname", config->node);
	set(manifest, "gpu_nhc_version", PACKAGE_VERSION);
	set(manifest, "gpu_model", matrix->gpu_model);
	set(manifest, "driver_version", host->driver_version);
	set_list(manifest, "test_versions", &matrix->versions);
	set(manifest, "environment", config->probe.environment);
	set_numbers(manifest, "cycles", &(struct numbers){ { matrix->cycles }, 1 }, false);
	set_numbers(manifest, "world_sizes", &matrix->world_sizes, false);
	set_numbers(manifest, "requested_sizes", &matrix->sizes, true);
	set_list(manifest, "flags_left_out", &matrix->left_out);
	for (size_t i = 0; i < matrix->commands.count; i++) {
		TEXT_FORMAT(key, "command_%02zu", i + 1);
		set(manifest, key, matrix->commands.items[i]);
	}
	return manifest;
}

void report_matrix(const struct sweep_matrix *matrix, const struct config *config,
		   const struct host *host, json_t *figures, FILE *text, FILE *manifest_file)
{
	json_t *manifest = make_manifest(matrix, config, host);
	FILE *out = manifest_file ? manifest_file : text;

	print_chart(matrix, text);
	if (out == text)
		fputc('\n', out);
	for (void *at = json_object_iter(manifest); at; at = json_object_iter_next(manifest, at))
		fprintf(out, "%s=%s\n", json_object_iter_key(at),
			json_string_value(json_object_iter_value(at)));
	LIST_EACH (cell, matrix)
		codec_append(figures, "cells", cell_to_json(cell));
	json_object_set_new(figures, "manifest", manifest);
}
