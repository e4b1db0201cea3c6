/* fleet history for people. */
#include <string.h>

#include "base/text.h"
#include "config/data_file.h"
#include "history.h"
#include "report/table.h"

#define NODES_SHOWN 20
#define CAUSES_SHOWN 8
#define CAUSES_OF_NODE_SHOWN 2
#define JOBS_SHOWN 4

static const char *text_of(const json_t *object, const char *key)
{
	return data_file_string(object, key);
}

static long long count_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static double figure_of(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static const char *plural(long long count)
{
	return count == 1 ? "" : "s";
}

static void print_totals(const json_t *document)
{
	const json_t *bound = json_object_get(document, "drains_per_1000_node_days_at_most");
	const long long drains = count_of(document, "drains");
	const long long jobs = count_of(document, "jobs_hit");
	const long long size = count_of(document, "cluster_size");
	const char *lemons = text_of(document, "lemons");

	printf("%s to %s\n", text_of(document, "since"), text_of(document, "until"));
	printf("%lld drain%s, %.1f node-hours lost, %lld job%s hit\n", drains, plural(drains),
	       figure_of(document, "hours_lost"), jobs, plural(jobs));
	if (json_object_get(document, "drains_per_1000_node_days"))
		printf("%.1f drains in 1,000 node-days, on %lld node%s\n",
		       figure_of(document, "drains_per_1000_node_days"), size, plural(size));
	else if (bound && drains)
		printf("at most %.1f drains in 1,000 node-days; --cluster-size gives the rate\n",
		       json_number_value(bound));
	printf("lemons (%d drains in %s): %s\n", LEMON_DRAINS, duration_format(LEMON_WINDOW_S).text,
	       lemons[0] ? lemons : "none");
}

static struct note list_causes(const json_t *causes)
{
	struct note list = { "" };

	for (size_t i = 0; i < json_array_size(causes) && i < CAUSES_OF_NODE_SHOWN; i++) {
		const json_t *cause = json_array_get(causes, i);

		TEXT_APPEND(list.text, "%s%s", i ? ", " : "", text_of(cause, "cause"));
		if (count_of(cause, "drains") > 1)
			TEXT_APPEND(list.text, " (%lld)", count_of(cause, "drains"));
	}
	if (json_array_size(causes) > CAUSES_OF_NODE_SHOWN)
		TEXT_APPEND(list.text, ", %zu more",
			    json_array_size(causes) - CAUSES_OF_NODE_SHOWN);
	return list;
}

static void print_more(const json_t *array, size_t shown)
{
	if (json_array_size(array) > shown)
		printf("and %zu more, which --json has\n", json_array_size(array) - shown);
}

static void print_nodes(const json_t *nodes)
{
	static const char *const headings[] = { "NODE",     "DRAINS", "HOURS", "JOBS",
						"TIMELINE", "CAUSES", NULL };
	struct libscols_table *table = table_create(headings, "  ", false, stdout);

	for (size_t i = 0; i < json_array_size(nodes) && i < NODES_SHOWN; i++) {
		const json_t *node = json_array_get(nodes, i);
		const size_t jobs = json_array_size(json_object_get(node, "jobs"));
		struct libscols_line *line = table_add_line(table, NULL);
		struct note name;

		TEXT_FORMAT(name.text, "%s%s", text_of(node, "node"),
			    json_is_true(json_object_get(node, "lemon")) ? "*" : "");
		table_set_text(line, 0, name.text);
		table_set_number(line, 1, fact_of(count_of(node, "drains")));
		table_set_figure(line, 2, figure_of(node, "hours_lost"));
		table_set_number(line, 3, fact_of((int64_t)jobs));
		table_set_text(line, 4, text_of(node, "timeline"));
		table_set_text(line, 5, list_causes(json_object_get(node, "causes")).text);
	}
	putchar('\n');
	/* Beside long names, folding would leave the causes a few letters. */
	scols_print_table(table);
	scols_unref_table(table);
	print_more(nodes, NODES_SHOWN);
	puts("* a lemon; 1-9 drains began, = still out, ~ out with many others");
}

static void print_jobs(const json_t *nodes)
{
	const char *heading = "\njobs hit:\n";

	for (size_t i = 0; i < json_array_size(nodes) && i < NODES_SHOWN; i++) {
		const json_t *jobs = json_object_get(json_array_get(nodes, i), "jobs");
		const size_t count = json_array_size(jobs);

		if (!count)
			continue;
		printf("%s  %s:", heading, text_of(json_array_get(nodes, i), "node"));
		heading = "";
		for (size_t j = 0; j < count && j < JOBS_SHOWN; j++)
			printf("%s %lld of %s", j ? "," : "",
			       count_of(json_array_get(jobs, j), "job"),
			       text_of(json_array_get(jobs, j), "user"));
		if (count > JOBS_SHOWN)
			printf(", %zu more", count - JOBS_SHOWN);
		putchar('\n');
	}
}

static void print_causes(const json_t *causes, const char *title)
{
	const char *const headings[] = { title, "DRAINS", "NODES", "HOURS", "FIRST", NULL };

	if (!json_array_size(causes))
		return;

	struct libscols_table *table = table_create(headings, "  ", false, stdout);

	for (size_t i = 0; i < json_array_size(causes) && i < CAUSES_SHOWN; i++) {
		const json_t *cause = json_array_get(causes, i);
		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, text_of(cause, "cause"));
		table_set_number(line, 1, fact_of(count_of(cause, "drains")));
		table_set_number(line, 2, fact_of(count_of(cause, "node_count")));
		table_set_figure(line, 3, figure_of(cause, "hours_lost"));
		table_set_text(line, 4, text_of(cause, "first"));
	}
	putchar('\n');
	table_finish(table);
	print_more(causes, CAUSES_SHOWN);
}

static void print_parts(const json_t *parts)
{
	for (size_t i = 0; i < json_array_size(parts); i++) {
		const json_t *failures = json_object_get(json_array_get(parts, i), "failures");

		printf("\nthe part with serial %s has failed in %zu nodes:\n",
		       text_of(json_array_get(parts, i), "serial"), json_array_size(failures));
		for (size_t j = 0; j < json_array_size(failures); j++) {
			const json_t *failure = json_array_get(failures, j);

			printf("  %s  %s: %s\n", text_of(failure, "time"), text_of(failure, "node"),
			       text_of(failure, "fault"));
		}
	}
}

void history_print(const json_t *document)
{
	const json_t *nodes = json_object_get(document, "nodes");
	const json_t *notes = json_object_get(document, "notes");
	const json_t *rest = json_object_get(document, "not_counted");

	print_totals(document);
	if (json_array_size(nodes))
		print_nodes(nodes);
	print_jobs(nodes);
	print_parts(json_object_get(document, "moved_parts"));
	print_causes(json_object_get(document, "causes"), "CAUSE");
	print_causes(json_object_get(document, "shared_causes"), "SHARED CAUSE");
	printf("\nnot counted: %lld shared, %lld planned, %lld probe%s, %lld rewording%s\n",
	       count_of(rest, "shared"), count_of(rest, "planned"), count_of(rest, "probes"),
	       plural(count_of(rest, "probes")), count_of(rest, "rewordings"),
	       plural(count_of(rest, "rewordings")));
	for (size_t i = 0; i < json_array_size(notes); i++)
		printf("note: %s\n", json_string_value(json_array_get(notes, i)));
}
