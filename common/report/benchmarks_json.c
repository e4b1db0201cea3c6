#include "report/benchmarks_json.h"

#include "report/public_json.h"

static void set_count(json_t *object, const char *key, struct fact count)
{
	if (fact_measured(count))
		json_object_set_new(object, key, json_integer(count.value));
}

static json_t *collective_to_json(const struct collective_run *run)
{
	const struct cell largest = collective_largest(run);
	json_t *object = must_allocate(json_object());

	public_set_text(object, "test", collective_test(run));
	if (run->ranks) {
		set_count(object, "ranks", fact_of(run->ranks));
		set_count(object, "hosts", fact_of((int64_t)run->hosts.count));
	}
	set_count(object, "rows", fact_of((int64_t)run->rows.count));
	if (largest.samples) {
		json_object_set_new(object, "peak_busbw_gb_s",
				    figure_to_json(collective_peak(run)));
		set_count(object, "largest_bytes", fact_of(largest.bytes));
		json_object_set_new(object, "busbw_gb_s", figure_to_json(largest.median));
	}
	set_count(object, "wrong", run->wrong);
	public_set_text(object, "model", run->model);
	public_set_text(object, "version", run->version);
	LIST_EACH (host, &run->hosts)
		codec_append(object, "host_names", json_string(host->name));
	return object;
}

static json_t *transfer_to_json(const struct rdma_run *run)
{
	json_t *object = must_allocate(json_pack(
		"{so sI}", "test", json_sprintf("rdma%s%s", run->test[0] ? "_" : "", run->test),
		"rows", (json_int_t)run->rows));

	public_set_text(object, "device", run->device);
	if (run->rows) {
		set_count(object, "largest_bytes", fact_of(run->bytes));
		json_object_set_new(object, "gbit_s", figure_to_json(run->gbps));
	}
	return object;
}

void benchmarks_add_to_json(json_t *document, const struct benchmarks *benchmarks)
{
	LIST_EACH (run, &benchmarks->collectives)
		codec_append(document, "runs", collective_to_json(run));
	LIST_EACH (run, &benchmarks->transfers)
		codec_append(document, "runs", transfer_to_json(run));
}
