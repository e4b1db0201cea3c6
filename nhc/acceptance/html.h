/* The pieces of the page. */
#pragma once

#include "acceptance.h"

/* html.c: like fprintf, but whatever a %s inserts stays text, in an element or a quoted attribute.
 * All of the page but its style is written through this. It knows %s, %zu and %.1f. */
void html_print(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* plot.c: a figure with a dot for each sample. */
void plot_series(const struct series *series, FILE *out);
