/* nvidia-smi's CSV after a spreadsheet, `column -t` or a Markdown table has had it. */
#pragma once

/* What divides the cells, if `line` is such a header, and otherwise '\0'. A space stands for two or
 * more of them. */
char table_separator(const char *line);

/* Rewrite a row in place as plain CSV, without quotes or decimal commas. */
void table_to_csv(char *line, char separator);
