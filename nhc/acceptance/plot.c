/* A series as SVG: the nodes from left to right, and a dot for each part. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "html.h"

#define LEFT 46.0
#define RIGHT 552.0
#define TOP 10.0
#define BOTTOM 190.0
#define MOST_LABELS 8
#define LETTER_WIDTH 6.4
#define LINE_HEIGHT 13.0
#define CLEARANCE 14.0 /* so that a label is not taken for the next dot's */

struct plot {
	const struct series *series;
	double low, high; /* the ends of the vertical axis */
	FILE *out;
};

struct dot {
	const struct sample *sample;
	const struct reading *reading;
	double x, y;
	double distance; /* from the median */
};

struct dots {
	LIST_OF(struct dot);
};

struct box {
	double left, right, y;
};

static double y_of(const struct plot *plot, double value)
{
	return BOTTOM - (BOTTOM - TOP) * (value - plot->low) / (plot->high - plot->low);
}

/* 1, 2 or 5 times a power of ten, for about five lines. */
static double grid_step(double range)
{
	const double power = pow(10, floor(log10(range / 5)));
	const double steps = range / power;

	return power * (steps > 30 ? 10 : steps > 14 ? 5 : steps > 7 ? 2 : 1);
}

static void draw_level(const struct plot *plot, const char *class, double value)
{
	html_print(plot->out, "<path class=\"%s\" d=\"M%.1f %.1fH%.1f\"/>", class, LEFT,
		   y_of(plot, value), RIGHT);
}

static void draw_grid(const struct plot *plot)
{
	const double step = grid_step(plot->high - plot->low);

	for (long line = lround(ceil(plot->low / step)); (double)line * step <= plot->high;
	     line++) {
		const double value = (double)line * step;

		draw_level(plot, "grid", value);
		html_print(plot->out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
			   LEFT - 6, y_of(plot, value) + 4, figure_format(value).text);
	}
}

/* Each node has an equal share of the width, and its parts lie side by side in the middle of it. */
static struct dots place_dots(const struct plot *plot)
{
	const struct series *series = plot->series;
	const double share = (RIGHT - LEFT) / (double)series->nodes;
	struct dots dots = { 0 };

	for (size_t first = 0, end = 1, node = 0; first < series->count; first = end++, node++) {
		while (end < series->count && series->items[end].node == series->items[first].node)
			end++;
		for (size_t i = first; i < end; i++) {
			const struct reading *reading =
				&series->items[i].part->readings[series->measure];
			const double within = ((double)(i - first) + 0.5) / (double)(end - first);

			*LIST_APPEND(&dots) =
				(struct dot){ &series->items[i], reading,
					      LEFT + share * ((double)node + 0.2 + 0.6 * within),
					      y_of(plot, reading->value),
					      fabs(reading->value - series->median) };
		}
	}
	return dots;
}

/* As many names as there is room for. */
static void draw_node_names(const struct plot *plot)
{
	const struct series *series = plot->series;
	const double share = (RIGHT - LEFT) / (double)series->nodes;
	double taken = 0;
	size_t place = 0;

	LIST_EACH (sample, series) {
		if (sample != series->items && sample[-1].node == sample->node)
			continue;

		const double x = LEFT + share * ((double)place++ + 0.5);
		const double half = LETTER_WIDTH * (double)strlen(sample->node->member->name) / 2;

		if (x - half < taken || x + half > RIGHT + 8)
			continue;
		taken = x + half + 4 * LETTER_WIDTH;
		html_print(plot->out,
			   "<path class=\"grid\" d=\"M%.1f %.1fv5\"/>"
			   "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s</text>",
			   x, BOTTOM, x, BOTTOM + 17, sample->node->member->name);
	}
}

static int farthest_first(const void *a, const void *b)
{
	const struct dot *first = a;
	const struct dot *second = b;

	if (first->distance != second->distance)
		return first->distance > second->distance ? -1 : 1;
	return first->sample < second->sample ? -1 : 1;
}

/* Once for a node, beside its dots, and only where it covers no other label or outlier. */
static bool draw_label(const struct plot *plot, const struct dots *outliers, const struct dot *dot,
		       struct box *taken, size_t labels)
{
	double left = dot->x;
	double right = dot->x;
	size_t parts = 0;
	struct note label;

	LIST_EACH (other, outliers) {
		if (other->sample->node != dot->sample->node)
			continue;
		if (other < dot)
			return false;
		left = fmin(left, other->x);
		right = fmax(right, other->x);
		parts++;
	}
	TEXT_FORMAT(label.text, "%s %s", dot->sample->node->member->name,
		    parts == 1 ? dot->sample->part->device.name : "");

	const double width = LETTER_WIDTH * (double)strlen(text_trim(label.text));
	const bool to_right = right + 7 + width <= RIGHT;
	const struct box box = to_right ? (struct box){ right + 7, right + 7 + width, dot->y }
					: (struct box){ left - 7 - width, left - 7, dot->y };

	for (size_t i = 0; i < labels; i++)
		if (box.left < taken[i].right && taken[i].left < box.right &&
		    fabs(box.y - taken[i].y) < LINE_HEIGHT)
			return false;
	LIST_EACH (other, outliers)
		if (other->sample->node != dot->sample->node && box.left - CLEARANCE < other->x &&
		    other->x < box.right + CLEARANCE && fabs(box.y - other->y) < LINE_HEIGHT * 0.7)
			return false;
	taken[labels] = box;
	html_print(plot->out,
		   "<text class=\"name\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>",
		   to_right ? box.left : box.right, box.y + 4, to_right ? "start" : "end",
		   label.text);
	return true;
}

static void draw_outliers(const struct plot *plot, struct dots *outliers)
{
	enum { MOST_TRIES = 200 };
	struct box taken[MOST_LABELS];
	size_t labels = 0;

	LIST_SORT(outliers, farthest_first);
	LIST_EACH (dot, outliers)
		html_print(plot->out,
			   "<a href=\"#node%zu\"><circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" "
			   "r=\"3.5\">"
			   "<title>%s %s: %s %s</title></circle></a>\n",
			   dot->sample->node->number, status_names[dot->reading->mark], dot->x,
			   dot->y, dot->sample->node->member->name, dot->sample->part->device.name,
			   figure_format(dot->reading->value).text,
			   measures[plot->series->measure].unit);
	for (size_t i = 0; i < outliers->count && i < MOST_TRIES && labels < MOST_LABELS; i++)
		labels += draw_label(plot, outliers, &outliers->items[i], taken, labels);
}

static void print_caption(const struct series *series, size_t outliers, FILE *out)
{
	const struct measure *measure = &measures[series->measure];

	html_print(out,
		   "<figcaption><b>%s</b> in %s <small>%s</small><small>median %s, from %s to %s; ",
		   measure->name, measure->unit, series->kind, figure_format(series->median).text,
		   figure_format(series->least).text, figure_format(series->most).text);
	if (series->nodes < LEAST_COMPARED)
		html_print(out, "too few nodes to compare");
	else
		html_print(out, "%zu of %zu marked", outliers, series->count);
	html_print(out, "</small></figcaption>\n");
}

void plot_series(const struct series *series, FILE *out)
{
	const double limit = series_limit(series);
	const double low = fmin(series->least, limit);
	const double high = fmax(series->most, limit);
	const double margin = fmax((high - low) * 0.1, 0.5);
	const struct plot plot = { series, fmax(low - margin, 0), high + margin, out };
	struct dots dots = place_dots(&plot);
	struct dots outliers = { 0 };

	LIST_EACH (dot, &dots)
		if (dot->reading->mark != STATUS_OK)
			*LIST_APPEND(&outliers) = *dot;
	html_print(out, "<figure>");
	print_caption(series, outliers.count, out);
	html_print(out, "<svg viewBox=\"0 0 560 214\" role=\"img\" aria-label=\"%s of %s\">",
		   measures[series->measure].name, series->kind);
	draw_grid(&plot);
	draw_node_names(&plot);
	/* One path, as a browser is slow with an element for each of 100,000 dots. */
	html_print(out, "\n<path class=\"dots\" stroke-width=\"%.1f\" d=\"",
		   series->count > 1000  ? 1.5
		   : series->count > 100 ? 3.0
					 : 5.0);
	LIST_EACH (dot, &dots)
		if (dot->reading->mark == STATUS_OK)
			html_print(out, "M%.1f %.1fh0", dot->x, dot->y);
	html_print(out, "\"/>\n");
	draw_level(&plot, "median", series->median);
	if (series->nodes >= LEAST_COMPARED)
		draw_level(&plot, "limit", limit);
	draw_outliers(&plot, &outliers);
	html_print(out, "</svg></figure>\n");
	LIST_FREE(&outliers);
	LIST_FREE(&dots);
}
