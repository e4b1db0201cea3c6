#include "survey/saved_nodes.h"

#include <string.h>

#include "base/text.h"
#include "check/benchmarks.h"
#include "check/check.h"
#include "check/job_log.h"
#include "model/gpu_records.h"
#include "model/routes.h"

/* Set lspci's list beside the driver's, as a survey of a machine does. */
static void compare_lists(struct facts *facts)
{
	int64_t answered = 0;

	LIST_EACH (gpu, &facts->gpus)
		answered += gpu_vendor(gpu)->has_library && fact_measured(gpu->health.access);
	LIST_EACH (gpu, &facts->gpus) {
		gpu->set_aside = gpu->out_of_scope =
			text_has_word(PASSTHROUGH_DRIVERS " nouveau", " ", gpu->kernel_driver);
		if (gpu_wants_driver(gpu) && fact_true(gpu->answers_on_bus) &&
		    gpu->health.access.state == FACT_ABSENT &&
		    fact_is(facts->host.driver_gpus, answered))
			gpu->health.access = fact_of(ACCESS_NOT_LISTED);
	}
}

static void complete(struct facts *facts)
{
	const struct fact attached = facts->host.driver_gpus;

	LIST_REMOVE_IF(port, &facts->ports, nic_name_is_of_planes(port->nic));
	gpu_records_join(facts);
	compare_lists(facts);
	routes_plan(facts);
	/* An excerpt, or nvidia-smi -i, does not show which index its GPUs have. */
	facts_order_gpus(facts, facts->host.gpus_enumerated ||
					fact_is(attached, (int64_t)facts->gpus.count));
	if (fact_measured(attached) && attached.value > (int64_t)facts->gpus.count)
		facts_note(facts, "the text shows %zu of the node's %lld GPUs", facts->gpus.count,
			   (long long)attached.value);
}

static void judge_node(struct saved_node *node, const struct setup *setup)
{
	const struct state no_history = { 0 };
	struct evidence evidence = setup_evidence(setup, &node->facts, &no_history);

	complete(&node->facts);
	completions_advise(&node->facts);
	evidence.from_file = evidence.saved_text = true;
	checks_run(&evidence, &node->findings);
	checks_correlate(&evidence, &node->findings);
	if (!node->recognised && node->from_label)
		*LIST_APPEND(&node->findings) =
			(struct finding){ INPUT_CHECK, STATUS_UNKNOWN,
					  .message = "none of this host's lines was read" };
}

/* Logs that name one host, beside the output of tools that name none, are of one node. */
static void join_logs(struct saved_node *unnamed, struct saved_node *named)
{
	struct host *host = &unnamed->facts.host;
	const struct host *logged = &named->facts.host;

	/* Each counted its own boots, and the last is the same. */
	LIST_EACH (event, &unnamed->facts.events)
		if (event->verdict.boots & host_boot_bit(host))
			event->verdict.boots = host_boot_bit(logged);
		else
			event->verdict.boots = host_boot_bit(logged) << 1;
	host->log_reboots = logged->log_reboots;
	LIST_EACH (event, &named->facts.events)
		facts_add_event(&unnamed->facts, event);
	LIST_EACH (note, &named->facts.notes)
		notes_add(&unnamed->facts.notes, note->text);
	host->log_next = fact_or(host->log_next, logged->log_next);
	host->fabric_manager = fact_or(host->fabric_manager, logged->fabric_manager);
	host->nvswitches = fact_or(host->nvswitches, logged->nvswitches);
	unnamed->name = named->name;
	named->name = NULL;
	named->recognised = named->from_label = false;
}

/* Where some hosts answered a command, one whose answer was not understood must not vanish. */
static void drop_empty_nodes(struct explanation *explanation)
{
	struct saved_node *unnamed = explanation->nodes.items[0];
	struct saved_node *named = NULL;
	size_t recognised = 0;
	size_t kept = 0;
	bool some_answered = false;

	LIST_EACH (node, &explanation->nodes) {
		if (*node != unnamed && (*node)->recognised) {
			named = *node;
			recognised++;
			some_answered |= named->from_label && !explanation->job.errors.count &&
					 !explanation->job.recognised;
		}
	}
	if (recognised == 1 && named->only_logs && unnamed->recognised) {
		join_logs(unnamed, named);
		some_answered = false;
	}
	LIST_EACH (node, &explanation->nodes) {
		if ((*node)->recognised || (some_answered && (*node)->from_label) ||
		    (*node == unnamed && !recognised))
			explanation->nodes.items[kept++] = *node;
		else
			saved_node_destroy(*node);
	}
	explanation->nodes.count = kept;
}

static void name_task(struct saved_node *node, const struct job_log *job)
{
	if (!fact_measured(node->task) || (size_t)node->task.value >= job->tasks.count ||
	    !job->tasks.items[node->task.value].host[0])
		return;
	free(node->name);
	node->name = must_allocate(strdup(job->tasks.items[node->task.value].host));
}

static bool has_unfinished_test(const struct benchmarks *benchmarks)
{
	LIST_EACH (run, &benchmarks->collectives)
		if (!run->has_footer || run->failure[0] || run->footer_failed)
			return true;
	return benchmarks->rdma_trouble[0];
}

/* The checks of nccl-tests tell best why a test ended. Outside a test, a launcher's error and an
 * RDMA timeout are the job's to explain: the peers of a rank that has died report both. Returns
 * whether the job needs a finding of its own. */
static bool share_with_tests(struct explanation *explanation)
{
	const enum job_cause cause = explanation->verdict.first->meaning->cause;
	bool told = false;

	LIST_EACH (node, &explanation->nodes) {
		if (has_unfinished_test(&(*node)->facts.benchmarks) && cause != CAUSE_HARDWARE) {
			explanation->verdict = (struct job_verdict){ NULL };
			return false;
		}
	}
	LIST_EACH (node, &explanation->nodes) {
		struct benchmarks *benchmarks = &(*node)->facts.benchmarks;

		benchmarks->launcher_trouble[0] = '\0';
		if (cause != CAUSE_NETWORK &&
		    explanation->verdict.first->meaning->role >= ROLE_VAGUE)
			benchmarks->statuses = 0;
		told |= benchmarks->statuses != 0;
	}
	return !told;
}

void saved_nodes_judge(struct explanation *explanation, const struct setup *setup)
{
	const struct coverage *coverage = &explanation->coverage;

	drop_empty_nodes(explanation);
	explanation->verdict = job_log_judge(&explanation->job);
	if (explanation->verdict.first
		    ? share_with_tests(explanation)
		    : !explanation->nodes.items[0]->recognised && explanation->nodes.count == 1)
		*LIST_APPEND(&explanation->findings) = job_log_finding(&explanation->verdict);
	LIST_EACH (node, &explanation->nodes) {
		name_task(*node, &explanation->job);
		judge_node(*node, setup);
	}
	if (coverage->alarm.line && explanation_status(explanation) == STATUS_OK) {
		struct finding *finding = LIST_APPEND(&explanation->findings);

		*finding = (struct finding){ INPUT_CHECK, STATUS_WARN };
		TEXT_FORMAT(finding->message, "%s mentions an error that no rule matches: %s",
			    position_describe(&coverage->alarm, coverage).text,
			    coverage->alarm_quote);
	}
}
