#include "check/judge.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static struct finding *add(const struct judge *judge, enum status status)
{
	struct finding *finding = LIST_APPEND(judge->findings);

	TEXT_COPY(finding->check, judge->check->name);
	finding->status = status;
	finding->device = judge->device;
	finding->action = status == STATUS_FAIL ? judge->check->action : ACTION_NONE;
	finding->severity = judge->check->severity;
	finding->event = judge->check->traits & CHECK_EVENT;
	finding->excused = judge->check->traits & CHECK_NO_OFFENCE;
	finding->on_bus = judge->check->traits & CHECK_ON_BUS;
	return finding;
}

void judge_pass(const struct judge *judge)
{
	add(judge, STATUS_OK);
}

void judge_pass_if_open(const struct judge *judge)
{
	if (!faults_find(&judge->evidence->earlier->faults, add(judge, STATUS_OK)))
		judge->findings->count--;
}

void judge_pass_vanished(const struct judge *judge)
{
	LIST_EACH (fault, &judge->evidence->earlier->faults)
		if (strcmp(fault->finding.check, judge->check->name) == 0 &&
		    !findings_worst_like(judge->findings, &fault->finding))
			add(judge, STATUS_OK)->device = fault->finding.device;
}

#define DEFINE_VERDICT(name, status)                                                 \
	struct finding *name(const struct judge *judge, const char *format, ...)     \
	{                                                                            \
		struct finding *finding = add(judge, status);                        \
		va_list args;                                                        \
                                                                                     \
		va_start(args, format);                                              \
		vsnprintf(finding->message, sizeof(finding->message), format, args); \
		va_end(args);                                                        \
		return finding;                                                      \
	}

DEFINE_VERDICT(judge_warn, STATUS_WARN)
DEFINE_VERDICT(judge_fail, STATUS_FAIL)
DEFINE_VERDICT(judge_unknown, STATUS_UNKNOWN)

bool judge_has(const struct judge *judge, struct fact fact, const char *what)
{
	if (fact.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot read %s", what);
	return fact_measured(fact);
}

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
	return finding;
}

void checks_run(const struct evidence *evidence, struct findings *findings)
{
	for (size_t i = 0; i < check_count; i++)
		run_check(evidence, &checks[i], findings);
	check_counters(evidence, findings);
	checks_apply_controls(evidence, findings);
	LIST_EACH (finding, findings) {
		excuse_training(evidence, finding);
		if (finding->status != STATUS_OK)
			complete(evidence, finding);
	}
}
