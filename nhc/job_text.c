/* gpu-nhc job, for people. It works from the JSON, which may have come from other nodes. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "command.h"
#include "report/table.h"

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

static void print_note(const json_t *note)
{
	const struct note node = text_at(note, "node");

	printf("note: %s%s%s\n", node.text, node.text[0] ? ": " : "", text_at(note, "text").text);
}

static void print_each(const json_t *items, void (*print)(const json_t *item), bool apart)
{
	if (apart && json_array_size(items))
		putchar('\n');
	for (size_t i = 0; i < json_array_size(items); i++)
		print(json_array_get(items, i));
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

	printf("job %s: %s\n", text_at(document, "job").text, text_at(document, "status").text);
	if (json_object_get(document, "slurm"))
		print_slurm(json_object_get(document, "slurm"));
	print_each(json_object_get(document, "records"), print_record, false);
	print_table(json_object_get(document, "gpus"), gpus);
	print_table(json_object_get(document, "nics"), nics);
	print_table(json_object_get(document, "processes"), processes);
	print_table(json_object_get(document, "counters"), counters);
	print_each(json_object_get(document, "findings"), print_finding, true);
	print_each(json_object_get(document, "notes"), print_note, true);
}
