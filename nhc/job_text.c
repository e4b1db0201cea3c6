/* gpu-nhc job, for people. It works from the JSON, which may have come from other nodes. */
#include <stdio.h>
#include <string.h>

#include "base/host_fold.h"
#include "base/text.h"
#include "command.h"
#include "report/table.h"

/* A job on more nodes shows tables only for those that have something to report. */
#define MOST_NODES_IN_FULL 2
#define MOST_GPUS_NAMED 8

struct column {
	const char *heading;
	const char *key;
};

/* A string or a number, fit for a terminal; empty if there is none. */
static struct note text_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	struct note out = { "" };

	if (json_is_string(value))
		TEXT_COPY(out.text, json_string_value(value));
	else if (json_is_integer(value))
		TEXT_FORMAT(out.text, "%lld", (long long)json_integer_value(value));
	else if (json_is_true(value))
		TEXT_COPY(out.text, "yes");
	return out;
}

static bool any_has(const json_t *items, const char *key)
{
	for (size_t i = 0; i < json_array_size(items); i++)
		if (text_at(json_array_get(items, i), key).text[0])
			return true;
	return false;
}

/* Columns that would be empty are left out. `columns` ends with a zeroed one. */
static void print_table(const json_t *items, const struct column *columns)
{
	enum { MOST_COLUMNS = 12 };
	const char *headings[MOST_COLUMNS + 1] = { NULL };
	const char *keys[MOST_COLUMNS];
	size_t count = 0;

	for (; columns->key && count < MOST_COLUMNS; columns++) {
		if (any_has(items, columns->key)) {
			headings[count] = columns->heading;
			keys[count++] = columns->key;
		}
	}
	if (!count)
		return;
	putchar('\n');

	struct libscols_table *table = table_create(headings, " ", false, stdout);

	for (size_t i = 0; i < json_array_size(items); i++) {
		struct libscols_line *line = table_add_line(table, NULL);

		for (size_t column = 0; column < count; column++)
			table_set_text(line, column,
				       text_at(json_array_get(items, i), keys[column]).text);
	}
	table_finish(table);
}

static void print_slurm(const json_t *slurm)
{
	const json_t *remarks = json_object_get(slurm, "remarks");

	printf("slurm: %s", text_at(slurm, "state").text);
	if (json_object_get(slurm, "nodes"))
		printf(" on %s", text_at(slurm, "nodes").text);
	if (json_object_get(slurm, "resources"))
		printf(" with %s", text_at(slurm, "resources").text);
	putchar('\n');
	for (size_t i = 0; i < json_array_size(remarks); i++)
		printf("slurm: %s\n", json_string_value(json_array_get(remarks, i)));
}

static void print_record(const json_t *record)
{
	const json_int_t restarts = json_integer_value(json_object_get(record, "restarts"));

	printf("%s: ", text_at(record, "node").text);
	if (restarts > 0)
		printf("try %llu, ", (unsigned long long)restarts + 1);
	if (json_object_get(record, "started"))
		printf("%s %s, ",
		       json_is_true(json_object_get(record, "refused")) ? "refused" : "started",
		       text_at(record, "started").text);
	if (json_object_get(record, "ended"))
		printf("ended %s, ", text_at(record, "ended").text);
	printf("check %s\n", text_at(record, "gpu_check").text);
}

static void print_finding(const json_t *finding)
{
	const struct note when = text_at(finding, "when");
	const struct note device = text_at(finding, "device");

	printf("%s on %s ", text_at(finding, "status").text, text_at(finding, "node").text);
	if (strcmp(when.text, "during") == 0)
		printf("during the job");
	else
		printf("at the job's %s", when.text);
	if (json_object_get(finding, "blame"))
		printf(", and the %s is to blame", text_at(finding, "blame").text);
	printf(":\n  %s: %s%s%s\n", text_at(finding, "check").text, device.text,
	       device.text[0] ? " " : "", text_at(finding, "message").text);
}

static void print_each(const json_t *items, void (*print)(const json_t *item))
{
	for (size_t i = 0; i < json_array_size(items); i++)
		print(json_array_get(items, i));
}

static bool is_for(const json_t *item, const char *key, const char *value)
{
	return strcmp(text_at(item, key).text, value) == 0;
}

static void add_node(struct words *nodes, const json_t *item)
{
	const struct note node = text_at(item, "node");

	if (node.text[0] && !words_have(nodes, node.text))
		words_add(nodes, "%s", node.text);
}

static void print_activity(const json_t *gpus, const char *activity, const char *meaning)
{
	struct words nodes = { 0 };
	struct words names = { 0 };

	for (size_t i = 0; i < json_array_size(gpus); i++) {
		const json_t *gpu = json_array_get(gpus, i);

		if (!is_for(gpu, "activity", activity))
			continue;
		add_node(&nodes, gpu);
		words_add(&names, "%s %s", text_at(gpu, "node").text, text_at(gpu, "device").text);
	}
	if (names.count) {
		char *list = names.count > MOST_GPUS_NAMED ? hosts_fold(&nodes)
							   : words_join(&names, ", ");

		printf("%s: ", meaning);
		if (names.count > MOST_GPUS_NAMED)
			printf("%zu GPUs on ", names.count);
		puts(list);
		free(list);
	}
	words_free(&nodes);
	words_free(&names);
}

/* A stalled GPU is waiting for the one at fault, and in a hang nearly all are. */
static void find_quiet_nodes(const json_t *document, struct words *quiet)
{
	const json_t *records = json_object_get(document, "records");
	const json_t *findings = json_object_get(document, "findings");
	const json_t *gpus = json_object_get(document, "gpus");
	struct words notable = { 0 };

	if (json_array_size(records) <= MOST_NODES_IN_FULL)
		return;
	for (size_t i = 0; i < json_array_size(findings); i++)
		add_node(&notable, json_array_get(findings, i));
	for (size_t i = 0; i < json_array_size(gpus); i++)
		if (is_for(json_array_get(gpus, i), "activity", "idle"))
			add_node(&notable, json_array_get(gpus, i));
	for (size_t i = 0; i < json_array_size(records); i++) {
		const json_t *record = json_array_get(records, i);

		if (!is_for(record, "gpu_check", "off") &&
		    !words_have(&notable, text_at(record, "node").text))
			add_node(quiet, record);
	}
	words_free(&notable);
}

/* The items of one of the document's lists that are, or are not, of `nodes`. The caller frees it.
 */
static json_t *select_items(const json_t *document, const char *list, const struct words *nodes,
			    bool among)
{
	const json_t *items = json_object_get(document, list);
	json_t *selected = must_allocate(json_array());

	for (size_t i = 0; i < json_array_size(items); i++)
		if (words_have(nodes, text_at(json_array_get(items, i), "node").text) == among)
			json_array_append(selected, json_array_get(items, i));
	return selected;
}

static void print_quiet_nodes(const json_t *document, struct words *quiet)
{
	json_t *gpus = select_items(document, "gpus", quiet, true);
	json_t *nics = select_items(document, "nics", quiet, true);
	char *nodes = hosts_fold(quiet);
	json_int_t least = INT64_MAX;
	json_int_t most = -1;

	for (size_t i = 0; i < json_array_size(gpus); i++) {
		const json_t *use = json_object_get(json_array_get(gpus, i), "utilization_percent");

		if (use && json_integer_value(use) < least)
			least = json_integer_value(use);
		if (use && json_integer_value(use) > most)
			most = json_integer_value(use);
	}
	printf("%s: no fault found; GPUs: %zu, NICs: %zu", nodes, json_array_size(gpus),
	       json_array_size(nics));
	if (most >= 0)
		printf("; use %lld to %lld%%", (long long)least, (long long)most);
	putchar('\n');
	free(nodes);
	json_decref(gpus);
	json_decref(nics);
}

static void print_list(const json_t *document, const char *list, const struct words *quiet,
		       const struct column *columns)
{
	json_t *items = select_items(document, list, quiet, false);

	if (columns)
		print_table(items, columns);
	else
		print_each(items, print_record);
	json_decref(items);
}

/* A note that many nodes make is printed once. */
static void print_notes(const json_t *notes)
{
	struct words printed = { 0 };

	if (json_array_size(notes))
		putchar('\n');
	for (size_t i = 0; i < json_array_size(notes); i++) {
		const struct note text = text_at(json_array_get(notes, i), "text");
		struct words nodes = { 0 };

		if (words_have(&printed, text.text))
			continue;
		words_add(&printed, "%s", text.text);
		for (size_t like = i; like < json_array_size(notes); like++)
			if (is_for(json_array_get(notes, like), "text", text.text))
				add_node(&nodes, json_array_get(notes, like));

		char *folded = nodes.count ? hosts_fold(&nodes) : NULL;

		printf("note: %s%s%s\n", folded ? folded : "", folded ? ": " : "", text.text);
		free(folded);
		words_free(&nodes);
	}
	words_free(&printed);
}

void job_print(const json_t *document)
{
	// clang-format off
	static const struct column gpus[] = {
		{ "NODE", "node" }, { "GPU", "device" }, { "PCI", "pci" }, { "MODEL", "model" },
		{ "USE%", "utilization_percent" }, { "MiB", "memory_used_mib" },
		{ "OF", "memory_total_mib" }, { "TEMP", "temperature_c" }, { "SHARED", "shared" },
		{ "CUDA-OK", "cuda_passed" }, { 0 },
	};
	static const struct column nics[] = {
		{ "NODE", "node" }, { "NIC", "device" }, { "PCI", "pci" }, { 0 },
	};
	static const struct column processes[] = {
		{ "NODE", "node" }, { "GPU", "device" }, { "PID", "pid" }, { "MiB", "memory_mib" },
		{ "PROCESS", "name" }, { 0 },
	};
	static const struct column counters[] = {
		{ "NODE", "node" }, { "DEVICE", "device" }, { "PCI", "pci" }, { "COUNTER", "counter" },
		{ "RISE", "rise" }, { 0 },
	};
	// clang-format on
	const json_t *live = json_object_get(document, "gpus");
	struct words quiet = { 0 };

	printf("job %s: %s\n", text_at(document, "job").text, text_at(document, "status").text);
	print_each(json_object_get(document, "findings"), print_finding);
	print_activity(live, "idle", "idle beside busy GPUs");
	print_activity(live, "stalled", "stalled, as when waiting for a peer");
	if (json_object_get(document, "slurm"))
		print_slurm(json_object_get(document, "slurm"));
	find_quiet_nodes(document, &quiet);
	if (quiet.count)
		print_quiet_nodes(document, &quiet);
	print_list(document, "records", &quiet, NULL);
	print_list(document, "gpus", &quiet, gpus);
	print_list(document, "nics", &quiet, nics);
	print_list(document, "processes", &quiet, processes);
	print_list(document, "counters", &quiet, counters);
	print_notes(json_object_get(document, "notes"));
	words_free(&quiet);
}
