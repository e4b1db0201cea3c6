#include "report/train_report.h"

#include "report/public_json.h"
#include "report/table.h"

void report_torch_version(const char *version, json_t *figures)
{
	public_set_text(figures, "torch_version", version);
}

static json_t *add_gpu_row(const struct gpu *gpu, json_t *figures)
{
	json_t *row = must_allocate(json_pack("{ss ss}", "device", gpu_device(gpu).name, "pci",
					      pci_format(gpu->pci).text));

	codec_append(figures, "gpus", row);
	return row;
}

static void set_result(json_t *row, const struct training_result *result)
{
	if (result->finite) {
		json_object_set_new(row, "first_loss", figure_to_json(result->first_loss));
		json_object_set_new(row, "last_loss", figure_to_json(result->last_loss));
	}
	if (result->end == LOAD_OK) {
		json_object_set_new(row, "digest", json_string(result->digest));
		json_object_set_new(row, "tokens_per_s", figure_to_json(result->tokens_per_s));
	}
}

static void report_slowest(const struct trainings *all, json_t *figures, FILE *text)
{
	const struct training_result *results = all->results;
	size_t slowest = 0;

	for (size_t i = 0; i < all->count; i++)
		if (results[i].end == LOAD_OK &&
		    (results[slowest].end != LOAD_OK ||
		     results[i].tokens_per_s < results[slowest].tokens_per_s))
			slowest = i;

	const struct device device = gpu_device(all->gpus[slowest]);
	const double peer_rate = trainings_peer_rate(all, slowest);

	if (peer_rate <= 0)
		return;
	json_object_set_new(figures, "slowest", json_string(device.name));
	fprintf(text, "slowest: %s, at %.0f%% of its peers\n", device.name,
		100 * results[slowest].tokens_per_s / peer_rate);
}

void report_trainings(const struct trainings *all, json_t *figures, FILE *text)
{
	static const char *const headings[] = { "DEVICE", "FIRST LOSS", "LAST LOSS",
						"RESULT", "TOKENS/S",   NULL };
	struct libscols_table *table = table_create(headings, "  ", false, text);

	for (size_t i = 0; i < all->count; i++) {
		const struct training_result *result = &all->results[i];
		const struct gpu *gpu = all->gpus ? all->gpus[i] : NULL;
		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, gpu ? gpu_device(gpu).name : "cpu");
		table_set_figure(line, 1, result->finite ? result->first_loss : -1);
		table_set_figure(line, 2, result->finite ? result->last_loss : -1);
		table_set_text(line, 3, result->digest);
		table_set_number(line, 4,
				 result->end == LOAD_OK ? fact_of((int64_t)result->tokens_per_s)
							: fact_absent());
		set_result(gpu ? add_gpu_row(gpu, figures) : figures, result);
	}
	table_finish(table);
	if (all->gpus)
		report_slowest(all, figures, text);
}
