/* Tables for people. Needs libsmartcols, which only gpu-nhc links. */
#pragma once

#include <libsmartcols.h>
#include <stdio.h>

#include "model/facts.h"

#define PAGE_WIDTH 80

/* `headings` is NULL-terminated. With `tree`, the first column shows which line is whose child. */
struct libscols_table *table_create(const char *const *headings, const char *separator, bool tree,
				    FILE *out);
struct libscols_line *table_add_line(struct libscols_table *table, struct libscols_line *parent);

/* What is empty or not measured shows as "-". */
void table_set_text(struct libscols_line *line, size_t column, const char *text);
void table_set_number(struct libscols_line *line, size_t column, struct fact fact);

/* To one decimal; "-" if it is negative. */
void table_set_figure(struct libscols_line *line, size_t column, double figure);

/* Up to `most` of a GPU's nearest NICs, and how many more there are. */
struct note table_nearest_nics(const struct gpu *gpu, size_t most);

/* Print the table, and free it. Its widest columns are folded until it fits PAGE_WIDTH. Each line
 * of a column that is headed NODES stays a host list. */
void table_finish(struct libscols_table *table);

/* Likewise, but only NODES is folded, so that a message in the last column can be searched for. */
void table_finish_wide(struct libscols_table *table);
