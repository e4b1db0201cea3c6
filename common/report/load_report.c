#include "report/load_report.h"

#include "base/size.h"
#include "base/text.h"
#include "report/public_json.h"
#include "report/table.h"

static const enum gpu_figure columns[] = { FIGURE_COMPUTE_RATE, FIGURE_MEMORY_RATE,
					   FIGURE_UPLOAD_RATE,  FIGURE_DOWNLOAD_RATE,
					   FIGURE_CLOCK,        FIGURE_POWER,
					   FIGURE_TEMPERATURE };

/* Absent unless it was read under load. */
static struct fact loaded_speed_mts(const struct facts *facts, const struct gpu *gpu)
{
	LIST_EACH (link, &facts->links)
		if (pci_same(link->pci, gpu->pci) &&
		    figure_known(&gpu->figures, FIGURE_UPLOAD_RATE))
			return link->speed_mts;
	return fact_absent();
}

static json_t *gpu_test_to_json(const struct gpu *gpu, struct fact speed_mts)
{
	json_t *row = must_allocate(json_pack("{ss ss sb ss}", "device", gpu_device(gpu).name,
					      "pci", pci_format(gpu->pci).text, "passed",
					      fact_is(gpu->test_end, LOAD_OK), "ending",
					      load_end_names[gpu->test_end.value]));

	public_set_text(row, "formats", gpu->tested_formats);
	public_set_text(row, "rate_format", gpu->rate_format);
	public_set_figures(row, &gpu->figures);
	if (fact_true(speed_mts))
		json_object_set_new(row, "pcie_gt_s",
				    figure_to_json((double)speed_mts.value / 1000));
	return row;
}

void report_gpu_tests(const struct facts *facts, json_t *figures, FILE *text)
{
	static const char *const headings[] = { "GPU",       "ENDING",    "TFLOP/S", "MEMORY GB/S",
						"FROM HOST", "TO HOST",   "MHZ",     "W",
						"C",         "PCIE GT/S", NULL };
	struct libscols_table *table = table_create(headings, "  ", false, text);
	const struct gpu *sound = NULL;

	LIST_EACH (gpu, &facts->gpus) {
		if (!fact_measured(gpu->test_end))
			continue;

		const struct fact speed = loaded_speed_mts(facts, gpu);
		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, gpu_device(gpu).name);
		table_set_text(line, 1, load_end_names[gpu->test_end.value]);
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			table_set_number(
				line, 2 + i,
				figure_known(&gpu->figures, columns[i])
					? fact_of((int64_t)(figure_get(&gpu->figures, columns[i]) +
							    0.5))
					: fact_absent());
		table_set_figure(line, 2 + ARRAY_SIZE(columns),
				 fact_true(speed) ? (double)speed.value / 1000 : -1);
		codec_append(figures, "gpus", gpu_test_to_json(gpu, speed));
		if (!sound && fact_is(gpu->test_end, LOAD_OK))
			sound = gpu;
	}
	table_finish(table);
	json_object_set_new(figures, "engine", json_string(BUILTIN_ENGINE));
	if (sound)
		fprintf(text,
			"%s: known answers in %s on %.0f SMs; rate in %s; %.0f MiB of memory\n",
			gpu_device(sound).name, sound->tested_formats,
			figure_get(&sound->figures, FIGURE_SMS_TESTED), sound->rate_format,
			figure_get(&sound->figures, FIGURE_MEMORY_TESTED));
}

static void set_figure(json_t *row, const char *key, const struct measurement *measured)
{
	if (measured->end == LOAD_OK)
		json_object_set_new(row, key, figure_to_json(measured->figure));
	else
		json_object_set_new(row, "error", json_string(measured->why));
}

static void print_copy(const struct peer_copies *copies, size_t from, size_t to, FILE *text)
{
	const struct measurement *found = NULL;

	LIST_EACH (copy, copies)
		if (copy->from == from && copy->to == to)
			found = &copy->measured;
	if (found && found->end == LOAD_OK)
		fprintf(text, " %6.0f", found->figure);
	else
		fprintf(text, " %6s", found ? "wrong" : "-");
}

void report_copies(struct gpu *const *gpus, size_t count, const struct peer_copies *copies,
		   json_t *figures, FILE *text)
{
	fprintf(text, "%-12s", "GB/s from/to");
	for (size_t to = 0; to < count; to++)
		fprintf(text, " %6s", gpu_device(gpus[to]).name);
	for (size_t from = 0; from < count; from++) {
		fprintf(text, "\n%-12s", gpu_device(gpus[from]).name);
		for (size_t to = 0; to < count; to++)
			print_copy(copies, from, to, text);
	}
	fputs("\n\n", text);
	LIST_EACH (copy, copies) {
		json_t *row = must_allocate(json_pack("{ss ss}", "from",
						      gpu_device(gpus[copy->from]).name, "to",
						      gpu_device(gpus[copy->to]).name));

		set_figure(row, "gb_s", &copy->measured);
		codec_append(figures, "copies", row);
	}
}

void report_all_reduce(const char *engine, const char *version, const struct measurement *measured,
		       const struct collective_rows *sizes, struct sweep_floor floor,
		       json_t *figures, FILE *text)
{
	json_object_set_new(figures, "engine", json_string(engine));
	public_set_text(figures, "engine_version", version);
	fprintf(text, "engine: %s%s%s\n", engine, version[0] ? ", " : "", version);
	if (measured->end != LOAD_OK)
		return;
	json_object_set_new(figures, "busbw_gb_s", figure_to_json(measured->figure));
	json_object_set_new(figures, "bytes", json_integer(measured->bytes));
	if (floor.source) {
		json_object_set_new(figures, "floor_gb_s", figure_to_json(floor.busbw));
		json_object_set_new(figures, "floor_source", json_string(floor.source));
	}
	LIST_EACH (size, sizes)
		codec_append(figures, "sizes",
			     json_pack("{sI so}", "bytes", (json_int_t)size->bytes, "busbw_gb_s",
				       figure_to_json(size->busbw)));
}

void report_pair(struct gpu *const pair[2], const struct measurement *measured, json_t *figures,
		 FILE *text)
{
	const struct device a = gpu_device(pair[0]);
	const struct device b = gpu_device(pair[1]);
	json_t *row = must_allocate(json_pack("{s[ss]}", "gpus", a.name, b.name));

	set_figure(row, "busbw_gb_s", measured);
	codec_append(figures, "pairs", row);
	if (measured->end == LOAD_OK)
		fprintf(text, "%s and %s: %.1f GB/s\n", a.name, b.name, measured->figure);
	else
		fprintf(text, "%s and %s: %s\n", a.name, b.name, measured->why);
}

struct note describe_sweep(const char *load, const struct measurement *measured,
			   struct sweep_floor floor)
{
	struct note words;

	if (measured->end != LOAD_OK)
		TEXT_FORMAT(words.text, "%s %s", load, measured->why);
	else
		TEXT_FORMAT(words.text, "%s %.1f GB/s at %s", load, measured->figure,
			    size_format(measured->bytes).text);
	if (measured->end == LOAD_OK && floor.source)
		TEXT_APPEND(words.text, ", floor %.0f (%s)", floor.busbw, floor.source);
	return words;
}
