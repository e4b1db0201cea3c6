/* The figures of the probes' reports, across the nodes: the least, the median and the most. */
#include <string.h>

#include "base/text.h"
#include "config/data_file.h"
#include "fleet.h"
#include "model/load.h"
#include "report/table.h"

/* `rows` is the key of an array in the report's `probe`, or NULL for that object itself. */
static const struct figure_row {
	const char *probe;
	const char *rows;
	const char *key;
	const char *words;
} figure_rows[] = {
	{ "cuda", "gpus", "tflop_s", "TFLOP/s" },
	{ "cuda", "gpus", "memory_gb_s", "memory GB/s" },
	{ "cuda", "gpus", "host_to_device_gb_s", "from host GB/s" },
	{ "cuda", "gpus", "device_to_host_gb_s", "to host GB/s" },
	{ "cuda", "gpus", "clock_mhz", "MHz" },
	{ "cuda", "gpus", "power_w", "W" },
	{ "cuda", "gpus", "temperature_c", "C" },
	{ "sweep", NULL, "busbw_gb_s", "all-reduce GB/s" },
	{ "sweep", "copies", "gb_s", "peer copy GB/s" },
	{ "network", NULL, "busbw_gb_s", "all-reduce GB/s" },
	{ "rdma", "transfers", "write_gbit_s", "write Gb/s" },
	{ "rdma", "transfers", "read_gbit_s", "read Gb/s" },
	{ "train", "gpus", "tokens_per_s", "tokens/s" },
};

struct extreme {
	double value;
	char place[HOST_NAME_SIZE + DEVICE_NAME_SIZE];
};

struct spread {
	LIST_OF(double);
	struct extreme least;
	struct extreme most;
};

static void take_figure(struct spread *spread, const char *node, const json_t *row, const char *key)
{
	const json_t *figure = json_object_get(row, key);
	const char *device =
		data_file_string(row, json_object_get(row, "from") ? "from" : "device");
	struct extreme found = { json_number_value(figure) };
	char name[DEVICE_NAME_SIZE];

	if (!json_is_number(figure))
		return;
	TEXT_COPY(name, device ? device : "");
	TEXT_FORMAT(found.place, "%s%s%s", node, name[0] ? " " : "", name);
	if (!spread->count || found.value < spread->least.value)
		spread->least = found;
	if (!spread->count || found.value > spread->most.value)
		spread->most = found;
	*LIST_APPEND(spread) = found.value;
}

static void gather(const struct fleet *fleet, const struct figure_row *row, struct spread *spread)
{
	LIST_EACH (member, &fleet->members) {
		const json_t *probe = json_object_get(member->probes, row->probe);
		const json_t *rows = row->rows ? json_object_get(probe, row->rows) : NULL;

		if (!row->rows)
			take_figure(spread, member->name, probe, row->key);
		for (size_t i = 0; i < json_array_size(rows); i++)
			take_figure(spread, member->name, json_array_get(rows, i), row->key);
	}
}

void fleet_print_figures(const struct fleet *fleet)
{
	static const char *const headings[] = { "PROBE",  "FIGURE", "LEAST", "ON",
						"MEDIAN", "MOST",   "ON",    NULL };
	struct libscols_table *table = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(figure_rows); i++) {
		struct spread spread = { 0 };

		gather(fleet, &figure_rows[i], &spread);
		if (!spread.count)
			continue;
		table = table ? table : table_create(headings, "  ", false, stdout);

		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, figure_rows[i].probe);
		table_set_text(line, 1, figure_rows[i].words);
		table_set_figure(line, 2, spread.least.value);
		table_set_text(line, 3, spread.least.place);
		table_set_figure(line, 4, upper_median(spread.items, spread.count));
		table_set_figure(line, 5, spread.most.value);
		table_set_text(line, 6, spread.most.place);
		LIST_FREE(&spread);
	}
	if (table) {
		putchar('\n');
		table_finish(table);
	}
}

void fleet_add_figures(const struct fleet *fleet, json_t *document)
{
	LIST_EACH (member, &fleet->members)
		for (void *at = json_object_iter(member->probes); at;
		     at = json_object_iter_next(member->probes, at))
			codec_append(document, "probes",
				     json_pack("{ss sO}", "node", member->name, "probe",
					       json_object_iter_value(at)));
}
