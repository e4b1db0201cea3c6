/* probe cuda: the full GPU test, on every GPU at once. */
#include "base/text.h"
#include "check/load.h"
#include "load/builtin/driver.h"
#include "load/builtin/gpu_test.h"
#include "probe/probe.h"
#include "probe/progress.h"
#include "report/load_report.h"

static int prepare(const struct probe_run *run, struct error *err)
{
	if (!run->gpus.count)
		return error_set(err, "it needs an NVIDIA or AMD GPU that can be load-tested");
	return driver_find(&run->setup->source, run->gpus.items[0], err);
}

/* A wrong answer needs no second one, and a load that is stuck allows none. */
static bool is_settled(const struct gpu *gpu)
{
	return gpu && (fact_is(gpu->test_end, LOAD_WRONG) || fact_is(gpu->test_end, LOAD_STUCK) ||
		       figure_get(&gpu->figures, FIGURE_ECC_UNCORRECTED) > 0);
}

static bool may_pass_later(const struct probe_run *run, const struct finding *finding)
{
	return finding->status == STATUS_FAIL &&
	       !is_settled(facts_find_gpu(&run->look.survey.facts, finding->device.pci));
}

static void test(struct probe_run *run, const char *label, struct findings *verdicts)
{
	const struct source source = survey_source(&run->look.survey, run->setup, &run->look.state);
	const struct evidence evidence =
		survey_evidence(&run->look.survey, run->setup, &run->look.state);
	const int64_t burn_s = run->options.burn_s;
	const struct gpu_test_plan plan = {
		true, burn_s, deadline_in((run->setup->config.probe.deadline_s + burn_s) * 1000)
	};
	struct gpu_list due = { 0 };

	LIST_EACH (gpu, &run->gpus)
		if (!is_settled(*gpu))
			*LIST_APPEND(&due) = *gpu;
	progress_say("cuda: testing %zu GPU%s%s", due.count, due.count == 1 ? "" : "s", label);
	gpu_test_run(&(struct load_request){ &source, due.items, due.count }, &plan);
	load_judge_gpu_tests(&evidence, burn_s > 0, verdicts);
	LIST_FREE(&due);
}

/* All of them again, as a GPU may be slow only while its neighbours draw power too. */
static void confirm(struct probe_run *run, const struct findings *first)
{
	test(run, ", second try", &run->findings);
	LIST_EACH (finding, &run->findings) {
		const struct finding *before = findings_worst_like(first, finding);
		const bool failed_before = before && before->status == STATUS_FAIL;

		if (may_pass_later(run, finding) && !failed_before) {
			finding->status = STATUS_UNKNOWN;
			finding->action = ACTION_NONE;
			TEXT_APPEND(finding->message, "; in one try of two");
		} else if (failed_before && finding->status == STATUS_OK) {
			finding->status = STATUS_WARN;
			TEXT_FORMAT(finding->message, "passed at the second try, after: %s",
				    before->message);
		}
	}
}

/* A burn has had time enough to be sure. */
static void load_node(struct probe_run *run)
{
	struct findings first = { 0 };
	bool again = false;

	test(run, "", &first);
	LIST_EACH (finding, &first)
		again |= !run->options.burn_s && may_pass_later(run, finding);
	if (again && probe_may_go_on(run)) {
		confirm(run, &first);
	} else {
		LIST_EACH (finding, &first)
			*LIST_APPEND(&run->findings) = *finding;
	}
	LIST_FREE(&first);
	run->result.tested = &run->look.survey.facts;
	run->result.burn = run->options.burn_s > 0;
	report_gpu_tests(run->result.tested, run->figures, run->text);
}

const struct probe cuda_probe = { "cuda",  GPU_TEST_CHECK, "f",
				  prepare, load_node,      .outlasts_stuck_load = true };
