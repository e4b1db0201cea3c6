/* Running the table of checks, and what applies to all of their verdicts. */
#include "check/control.h"
#include "check/judge.h"

static void run_check(const struct evidence *evidence, const struct check *check,
		      struct findings *findings)
{
	const struct facts *facts = evidence->facts;
	struct judge judge = { .evidence = evidence, .check = check, .findings = findings };

	if (check->node)
		check->node(&judge);
	LIST_EACH (gpu, &facts->gpus) {
		if (check->gpu && !gpu->out_of_scope) {
			judge.device = gpu_device(gpu);
			check->gpu(&judge, gpu);
		}
	}
	LIST_EACH (port, &facts->ports) {
		if (check->port && !port->out_of_scope) {
			judge.device = port_device(port);
			check->port(&judge, port);
		}
	}
	LIST_EACH (link, &facts->links) {
		if (check->link) {
			judge.device = facts_device(facts, link->kind, link->pci);
			check->link(&judge, link);
		}
	}
	/* Such a check says nothing of a mount that is gone, or an IOMMU that is off. */
	if (evidence->thorough && !evidence->paused[0] &&
	    check_warnings_fail(evidence->config, check->name))
		judge_pass_vanished(&judge);
}

void checks_doubt_failure(struct finding *finding, const struct state *earlier, const char *why)
{
	const struct fault *fault = faults_find(&earlier->faults, finding);

	finding_only_warn(finding, why);
	if (fault && !fault->sightings)
		finding->status = STATUS_UNKNOWN;
}

bool checks_in_boot_grace(const struct config *config, const struct host *host)
{
	return fact_measured(host->uptime_s) && host->uptime_s.value < config->boot_grace_s;
}

/* Links are still training just after a boot. One that takes up to twice as long is a fault, but
 * no offence. */
static void excuse_training(const struct evidence *evidence, struct finding *finding)
{
	const struct host *host = &evidence->facts->host;

	if (finding->status == STATUS_OK ||
	    !(check_find(finding->check)->traits & CHECK_TRAINS_AT_BOOT))
		return;
	finding->excused |= fact_measured(host->uptime_s) &&
			    host->uptime_s.value < 2 * evidence->config->boot_grace_s;
	if (!checks_in_boot_grace(evidence->config, host) ||
	    config_check_mode(evidence->config, finding->check) == CHECK_WARN)
		return;
	if (finding->status == STATUS_WARN)
		finding->training = TRAINING_PERHAPS;
	if (finding->status == STATUS_FAIL) {
		finding->training = TRAINING_EXPECTED;
		checks_doubt_failure(finding, evidence->earlier, ", but the node has just booted");
	}
}

/* A lost GPU no longer tells its serial number, and a switch's fault is its devices' too. */
static void complete(const struct evidence *evidence, struct finding *finding)
{
	const struct hop *hop = facts_find_hop(evidence->facts, finding->device.pci);
	const struct known_device *known =
		inventory_find(&evidence->earlier->inventory, &finding->device);

	if (known)
		device_recall_labels(&finding->device, &known->device);
	if (hop && finding->device.kind == DEVICE_SWITCH && !finding->affects.count)
		finding->affects = hop->serves;
}

struct finding checks_describe_event(const struct evidence *evidence, const struct log_event *event)
{
	struct finding finding = event->verdict;

	finding.event = true;
	finding.device = checks_event_device(evidence->facts, event);
	complete(evidence, &finding);
	judge_user_xid(evidence, event, &finding);
	return finding;
}

static void qualify(const struct evidence *evidence, struct findings *findings)
{
	checks_raise_warnings(evidence, findings);
	checks_apply_controls(evidence, findings);
	LIST_EACH (finding, findings) {
		excuse_training(evidence, finding);
		if (finding->status != STATUS_OK)
			complete(evidence, finding);
	}
}

void checks_run(const struct evidence *evidence, struct findings *findings)
{
	for (size_t i = 0; i < check_count; i++)
		run_check(evidence, &checks[i], findings);
	check_counters(evidence, findings);
	qualify(evidence, findings);
}

void checks_find_suspects(const struct evidence *evidence, struct findings *suspects)
{
	for (size_t i = 0; i < check_count; i++) {
		if (checks[i].traits & (CHECK_CONFIRM | CHECK_CONFIRM_SOME))
			run_check(evidence, &checks[i], suspects);
		LIST_REMOVE_IF(finding, suspects, !finding_needs_confirming(finding));
	}
	qualify(evidence, suspects);
	LIST_REMOVE_IF(finding, suspects, !finding_needs_confirming(finding));
}
