#include "report/table.h"

#include <string.h>

#include "base/host_fold.h"
#include "base/text.h"

#define NARROWEST_FOLD 8
#define NARROWEST_HOSTS 24

struct libscols_table *table_create(const char *const *headings, const char *separator, bool tree,
				    FILE *out)
{
	struct libscols_table *table = must_allocate(scols_new_table());

	scols_table_set_stream(table, out);
	scols_table_set_column_separator(table, separator);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_ascii(table, true);
	for (size_t i = 0; headings[i]; i++)
		scols_table_new_column(table, headings[i], 0, tree && i == 0 ? SCOLS_FL_TREE : 0);
	return table;
}

struct libscols_line *table_add_line(struct libscols_table *table, struct libscols_line *parent)
{
	return must_allocate(scols_table_new_line(table, parent));
}

void table_set_text(struct libscols_line *line, size_t column, const char *text)
{
	scols_line_set_data(line, column, text[0] ? text : "-");
}

void table_set_number(struct libscols_line *line, size_t column, struct fact fact)
{
	char text[24] = "";

	if (fact_measured(fact))
		TEXT_FORMAT(text, "%lld", (long long)fact.value);
	table_set_text(line, column, text);
}

void table_set_figure(struct libscols_line *line, size_t column, double figure)
{
	char text[32] = "";

	if (figure >= 0)
		TEXT_FORMAT(text, "%.1f", figure);
	table_set_text(line, column, text);
}

struct note table_nearest_nics(const struct gpu *gpu, size_t most)
{
	struct note nics = { "" };
	size_t count = 0;

	for (size_t i = 0; i < gpu->distances.count; i++)
		if (gpu_is_nearest_to(gpu, gpu->distances.items[i].name) && count++ < most)
			TEXT_APPEND(nics.text, "%s%s", count > 1 ? " " : "",
				    gpu->distances.items[i].name);
	if (count > most)
		TEXT_APPEND(nics.text, " +%zu", count - most);
	return nics;
}

static size_t length_of(const struct libscols_cell *cell)
{
	return scols_cell_get_data(cell) ? strlen(scols_cell_get_data(cell)) : 0;
}

static size_t width_of(struct libscols_table *table, size_t column)
{
	size_t width = length_of(scols_column_get_header(scols_table_get_column(table, column)));
	struct libscols_iter *lines = must_allocate(scols_new_iter(SCOLS_ITER_FORWARD));

	for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;)
		if (length_of(scols_line_get_cell(line, column)) > width)
			width = length_of(scols_line_get_cell(line, column));
	scols_free_iter(lines);
	return width;
}

/* After a space, a comma or a dash, where there is one. */
static void fold_cell(struct libscols_cell *cell, size_t width)
{
	const char *rest = scols_cell_get_data(cell);
	char *folded = must_allocate(calloc(2, strlen(rest) + 1));
	char *to = folded;

	for (size_t left = strlen(rest); left > width;) {
		size_t cut = width;

		while (cut && !strchr(" ,-", rest[cut - 1]))
			cut--;
		cut = cut ? cut : width;
		to = mempcpy(to, rest, cut - (rest[cut - 1] == ' '));
		*to++ = '\n';
		rest += cut;
		left -= cut;
	}
	memcpy(to, rest, strlen(rest) + 1);
	scols_cell_refer_data(cell, folded);
}

static bool is_headed(struct libscols_table *table, size_t index, const char *heading)
{
	struct libscols_column *column = scols_table_get_column(table, index);

	return strcmp(scols_cell_get_data(scols_column_get_header(column)), heading) == 0;
}

static void fold_column(struct libscols_table *table, size_t index, size_t width)
{
	struct libscols_column *column = scols_table_get_column(table, index);
	struct libscols_iter *lines = must_allocate(scols_new_iter(SCOLS_ITER_FORWARD));
	const bool has_hosts = is_headed(table, index, "NODES");

	if (has_hosts && width < NARROWEST_HOSTS)
		width = NARROWEST_HOSTS;
	for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;) {
		struct libscols_cell *cell = scols_line_get_cell(line, index);

		if (length_of(cell) <= width)
			continue;
		if (has_hosts)
			scols_cell_refer_data(cell, hosts_wrap(scols_cell_get_data(cell), width));
		else
			fold_cell(cell, width);
	}
	scols_free_iter(lines);
	scols_column_set_flags(column, SCOLS_FL_WRAP);
	scols_column_set_wrapfunc(column, scols_wrapnl_chunksize, scols_wrapnl_nextchunk, NULL);
	scols_column_set_safechars(column, "\n");
}

/* An address is there to be copied. */
static bool may_fold(struct libscols_table *table, size_t index)
{
	return !scols_column_is_wrap(scols_table_get_column(table, index)) &&
	       !is_headed(table, index, "PCI");
}

static void fit(struct libscols_table *table)
{
	const size_t columns = scols_table_get_ncols(table);
	size_t total = (columns - 1) * strlen(scols_table_get_column_separator(table));

	for (size_t column = 0; column < columns; column++)
		total += width_of(table, column);
	while (total > PAGE_WIDTH && !scols_table_is_tree(table)) {
		size_t widest = columns;
		size_t width = NARROWEST_FOLD;

		for (size_t column = 0; column < columns; column++) {
			if (may_fold(table, column) && width_of(table, column) > width) {
				widest = column;
				width = width_of(table, column);
			}
		}
		if (widest == columns)
			return;

		const size_t others = total - width;
		const size_t room =
			others + NARROWEST_FOLD < PAGE_WIDTH ? PAGE_WIDTH - others : NARROWEST_FOLD;

		fold_column(table, widest, room);
		total = others + room;
	}
}

void table_finish(struct libscols_table *table)
{
	fit(table);
	scols_print_table(table);
	scols_unref_table(table);
}

void table_finish_wide(struct libscols_table *table)
{
	for (size_t column = 0; column < scols_table_get_ncols(table); column++)
		if (is_headed(table, column, "NODES"))
			fold_column(table, column, 0);
	scols_print_table(table);
	scols_unref_table(table);
}
