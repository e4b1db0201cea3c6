/* The one table: for each node, the worst of its parts in each measure. */
#include "report/table.h"

#include <string.h>

#include "acceptance.h"
#include "base/text.h"

/* Past this, the nodes that have no mark share rows. */
#define MOST_SINGLE_ROWS 32

struct row {
	const struct tested_node *first;
	size_t nodes;
	bool shared;
	struct reading cells[MEASURES];
};

struct rows {
	LIST_OF(struct row);
};

static struct row row_of(const struct tested_node *node)
{
	struct row row = { node, 1 };

	for (enum measure_id id = 0; id < MEASURES; id++) {
		const struct part *worst = tested_worst(node, id);

		if (worst)
			row.cells[id] = worst->readings[id];
	}
	return row;
}

static bool stands_out(const struct row *row)
{
	for (enum measure_id id = 0; id < MEASURES; id++)
		if (row->cells[id].mark != STATUS_OK)
			return true;
	return tested_status(row->first) == STATUS_FAIL;
}

static void add_row(struct rows *rows, struct row new, bool may_share)
{
	new.shared = may_share && !stands_out(&new);
	LIST_EACH (row, rows) {
		if (!new.shared || !row->shared ||
		    tested_status(row->first) != tested_status(new.first))
			continue;
		row->nodes++;
		for (enum measure_id id = 0; id < MEASURES; id++)
			if (measure_is_worse(id, &new.cells[id], &row->cells[id]))
				row->cells[id] = new.cells[id];
		return;
	}
	*LIST_APPEND(rows) = new;
}

static int worst_first(const void *a, const void *b)
{
	const struct row *first = a;
	const struct row *second = b;
	const int order = (int)tested_status(second->first) - (int)tested_status(first->first);

	if (order || first->shared != second->shared)
		return order ? order : first->shared - second->shared;
	return first->first->number < second->first->number ? -1 : 1;
}

static void add_line(struct libscols_table *table, const char *name, const char *status,
		     const struct reading cells[MEASURES])
{
	struct libscols_line *line = table_add_line(table, NULL);
	size_t column = 0;

	table_set_text(line, column++, name);
	table_set_text(line, column++, status);
	for (enum measure_id id = 0; id < MEASURES; id++) {
		struct figure_text cell = { "" };

		if (cells[id].known)
			TEXT_FORMAT(cell.text, "%s%s", figure_format(cells[id].value).text,
				    cells[id].mark == STATUS_OK ? "" : "*");
		if (measures[id].heading)
			table_set_text(line, column++, cell.text);
	}
}

/* Each column has the median of the series that most of these nodes' parts are in. */
static void add_medians(struct libscols_table *table, const struct acceptance *acceptance,
			const char *model)
{
	struct reading cells[MEASURES] = { 0 };
	size_t most[MEASURES] = { 0 };

	LIST_EACH (series, &acceptance->series) {
		if (strcmp(series->items[0].node->member->model, model) != 0 ||
		    series->count <= most[series->measure])
			continue;
		most[series->measure] = series->count;
		cells[series->measure] = (struct reading){ series->median, .known = true };
	}
	if (most[MEASURE_COMPUTE])
		add_line(table, "median", "", cells);
}

/* Nodes that gave nothing have no model, and so a block of their own. */
static void add_model(struct libscols_table *table, const struct acceptance *acceptance,
		      const char *model)
{
	struct rows rows = { 0 };

	LIST_EACH (node, &acceptance->nodes)
		if (strcmp(node->member->model, model) == 0)
			add_row(&rows, row_of(node), acceptance->nodes.count > MOST_SINGLE_ROWS);
	LIST_SORT(&rows, worst_first);
	LIST_EACH (row, &rows) {
		struct figure_text count;

		TEXT_FORMAT(count.text, "%zu nodes", row->nodes);
		add_line(table, row->nodes > 1 ? count.text : row->first->member->name,
			 status_names[tested_status(row->first)], row->cells);
	}
	add_medians(table, acceptance, model);
	LIST_FREE(&rows);
}

static void print_footnotes(const struct acceptance *acceptance)
{
	char *uncompared = acceptance_uncompared(acceptance);

	if (uncompared[0])
		printf("note:    too few similar nodes to compare every figure of %s\n",
		       uncompared);
	LIST_EACH (node, &acceptance->nodes)
		if (node->drain.text[0])
			printf("drained: %s, for: %s\n", node->member->name, node->drain.text);
	free(uncompared);
}

void acceptance_print_table(const struct acceptance *acceptance)
{
	const char *headings[MEASURES + 3] = { "NODE", "STATUS" };
	struct words models = { 0 };
	size_t columns = 2;

	fleet_print(acceptance->fleet);
	for (enum measure_id id = 0; id < MEASURES; id++)
		if (measures[id].heading)
			headings[columns++] = measures[id].heading;
	LIST_EACH (node, &acceptance->nodes)
		if (node->member->model[0] && !words_have(&models, node->member->model))
			words_add(&models, "%s", node->member->model);
	if (acceptance->series.count) {
		struct libscols_table *table = table_create(headings, "  ", false, stdout);
		char *names = words_join(&models, "; then ");

		LIST_EACH (model, &models)
			add_model(table, acceptance, *model);
		add_model(table, acceptance, "");
		printf("\n%s\n", names);
		table_finish(table);
		puts("Each figure is the row's worst, and * marks an outlier. MEMORY to REDUCE are "
		     "in\nGB/s, and RAIL in Gb/s. H2D and D2H are copies from and to the host.");
		free(names);
	}
	print_footnotes(acceptance);
	words_free(&models);
}
