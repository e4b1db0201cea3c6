#include "report/table.h"

#include "base/text.h"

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
		if (fact_is(gpu->distances.items[i].value, gpu->affinity.value) && count++ < most)
			TEXT_APPEND(nics.text, "%s%s", count > 1 ? " " : "",
				    gpu->distances.items[i].name);
	if (count > most)
		TEXT_APPEND(nics.text, " +%zu", count - most);
	return nics;
}

void table_finish(struct libscols_table *table)
{
	scols_print_table(table);
	scols_unref_table(table);
}
