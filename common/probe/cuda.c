/* probe cuda: the CUDA test on every GPU, its bandwidth from the host, and its PCIe speed under
 * that load. One GPU at a time, as neighbours share a switch's uplink. */
#include <string.h>

#include "accel/nvidia/cuda.h"
#include "base/text.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/public_json.h"
#include "report/table.h"
#include "state/store.h"

/* A link at half of its width or speed gives 50%. */
#define LEAST_SHARE 0.6

struct gpu_result {
	struct findings findings; /* of the test and the links */
	struct fact speed_mts;
};

static int prepare(const struct probe_run *run, struct error *err)
{
	if (!run->gpus.count || !gpu_vendor(run->gpus.items[0])->runs_cuda)
		return error_set(
			err, "it needs an NVIDIA GPU that can be loaded; for AMD, use probe train");
	return 0;
}

static void keep_verdicts(const struct probe_run *run, const struct gpu *gpu,
			  struct gpu_result *result)
{
	const struct survey *survey = &run->look.survey;
	const struct evidence evidence = survey_evidence(survey, run->setup, &run->look.state);

	result->findings.count = 0;
	checks_judge_loaded_gpu(&evidence, gpu, &result->findings);
	LIST_EACH (link, &survey->facts.links)
		if (pci_same(link->pci, gpu->pci) && fact_measured(gpu->upload_mb_s))
			result->speed_mts = link->speed_mts;
}

/* Returns the bandwidth in GB/s, or 0. */
static double test(struct probe_run *run, struct gpu *gpu, struct gpu_result *result)
{
	const struct source source = survey_source(&run->look.survey, run->setup, &run->look.state);
	struct readers readers = { 0 };

	progress_say("cuda: testing %s", gpu_device(gpu).name);
	gpu->cuda_result = gpu->upload_mb_s = fact_absent();
	*LIST_APPEND(&readers) = cuda_probe_reader(gpu->pci);
	readers_run(&readers, &source, deadline_in(run->setup->config.probe.deadline_s * 1000));
	store_add_stuck(run->setup->config.state_dir, &run->look.state.stuck);
	keep_verdicts(run, gpu, result);
	return (double)gpu->upload_mb_s.value / 1000;
}

static bool is_slow(const struct probe_run *run, const double *uploads, size_t gpu)
{
	return uploads[gpu] > 0 &&
	       uploads[gpu] < LEAST_SHARE * probe_peer_median(run, uploads, gpu);
}

/* Under our name, so that only this probe clears them. */
static void adopt(struct probe_run *run, const struct gpu_result *result)
{
	LIST_EACH (found, &result->findings) {
		struct finding finding = *found;

		TEXT_COPY(finding.check, run->probe->check);
		if (finding.status != STATUS_OK && strcmp(found->check, CUDA_CHECK) != 0)
			TEXT_APPEND(finding.message, ", under load");
		finding.event = finding.on_bus = false;

		const struct finding *known = findings_worst_like(&run->findings, &finding);

		if (!known || known->status < finding.status)
			*LIST_APPEND(&run->findings) = finding;
	}
}

static void report(struct probe_run *run, const double *uploads, const struct gpu_result *results)
{
	static const char *const headings[] = { "GPU",       "PCI", "CUDA TEST", "FROM HOST GB/S",
						"PCIE GT/S", NULL };
	struct libscols_table *table = table_create(headings, "  ", false, run->text);

	for (size_t i = 0; i < run->gpus.count; i++) {
		const struct gpu *gpu = run->gpus.items[i];
		const bool passed = fact_is(gpu->cuda_result, CUDA_TEST_PASSED);
		const double speed = (double)results[i].speed_mts.value / 1000;
		struct libscols_line *line = table_add_line(table, NULL);
		json_t *row = probe_add_gpu_row(run, gpu);

		table_set_text(line, 0, gpu_device(gpu).name);
		table_set_text(line, 1, pci_format(gpu->pci).text);
		table_set_text(line, 2, passed ? "passed" : "not passed");
		table_set_figure(line, 3, uploads[i] > 0 ? uploads[i] : -1);
		table_set_figure(line, 4, speed > 0 ? speed : -1);
		json_object_set_new(row, "passed", json_boolean(passed));
		if (uploads[i] > 0)
			json_object_set_new(row, "host_to_device_gb_s", figure_to_json(uploads[i]));
		if (speed > 0)
			json_object_set_new(row, "pcie_gt_s", figure_to_json(speed));
	}
	table_finish(table);
}

static void load_node(struct probe_run *run)
{
	const size_t count = run->gpus.count;
	struct gpu_result *results = must_allocate(calloc(count, sizeof(*results)));
	double uploads[MOST_DEVICES] = { 0 };

	for (size_t i = 0; i < count && probe_may_go_on(run); i++)
		uploads[i] = test(run, run->gpus.items[i], &results[i]);
	/* A wrong answer needs no second one. */
	for (size_t i = 0; i < count; i++)
		if (!fact_is(run->gpus.items[i]->cuda_result, CUDA_TEST_WRONG) &&
		    (findings_status(&results[i].findings) == STATUS_FAIL ||
		     is_slow(run, uploads, i)) &&
		    probe_may_go_on(run))
			uploads[i] = test(run, run->gpus.items[i], &results[i]);
	for (size_t i = 0; i < count; i++) {
		const struct device device = gpu_device(run->gpus.items[i]);

		if (is_slow(run, uploads, i) &&
		    findings_status(&results[i].findings) != STATUS_FAIL)
			probe_find(run, STATUS_FAIL, &device,
				   "takes %.1f GB/s from the host, and its peers %.1f", uploads[i],
				   probe_peer_median(run, uploads, i));
		adopt(run, &results[i]);
	}
	report(run, uploads, results);
	for (size_t i = 0; i < count; i++)
		LIST_FREE(&results[i].findings);
	free(results);
}

const struct probe cuda_probe = { "cuda", PROBE_PREFIX "cuda", "", prepare, load_node };
