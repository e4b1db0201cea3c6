/* The file that nccl-tests writes with -J. It holds the whole environment, which is not read. */
#include <string.h>

#include "base/text.h"
#include "config/data_file.h"
#include "parse/nccl_text.h"

static void read_name(struct collective_run *run, const char *program)
{
	const char *name = program ? basename(program) : "";
	const char *end = strstr(name, "_perf");
	char test[sizeof(run->test)] = "";

	if (end)
		TEXT_FORMAT(test, "%.*s", (int)(end - name), name);
	TEXT_COPY(run->test, test);
}

static void read_device(struct collective_run *run, const json_t *device)
{
	const char *host = data_file_string(device, "hostname");
	const char *model = data_file_string(device, "device_info");

	collective_add_rank(run, json_integer_value(json_object_get(device, "rank")),
			    host ? host : "", model ? model : "");
}

static void read_result(struct collective_run *run, const json_t *result)
{
	const json_t *halves[] = { json_object_get(result, "out_of_place"),
				   json_object_get(result, "in_place") };
	const json_t *busbw = json_object_get(halves[0], "bus_bw");
	double wrong = -1;

	for (size_t i = 0; i < ARRAY_SIZE(halves); i++) {
		const json_t *count = json_object_get(halves[i], "nwrong");

		if (json_is_number(count))
			wrong = (wrong < 0 ? 0 : wrong) + json_number_value(count);
	}
	if (json_is_number(busbw))
		collective_add_row(run, json_integer_value(json_object_get(result, "size")),
				   json_number_value(json_object_get(halves[0], "alg_bw")),
				   json_number_value(busbw), wrong);
}

bool nccl_read_json(struct benchmarks *benchmarks, const json_t *document)
{
	const json_t *config = json_object_get(document, "config");
	const json_t *devices = json_object_get(config, "devices");
	const json_t *results = json_object_get(document, "results");
	const json_t *footer = json_object_get(document, "out_of_bounds");
	const json_t *last = json_object_get(config, "maximum_bytes");
	struct collective_run *run = json_object_get(document, "nccl_version")
					     ? benchmarks_add_collective(benchmarks)
					     : NULL;

	if (!run)
		return false;
	read_name(run, json_string_value(json_array_get(json_object_get(document, "args"), 0)));
	for (size_t i = 0; i < json_array_size(devices); i++)
		read_device(run, json_array_get(devices, i));
	for (size_t i = 0; i < json_array_size(results); i++)
		read_result(run, json_array_get(results, i));
	run->last_bytes = last ? fact_of(json_integer_value(last)) : fact_absent();
	run->has_table = results != NULL;
	run->has_footer = footer != NULL;
	run->footer_failed = json_is_false(json_object_get(footer, "okay"));
	return true;
}
