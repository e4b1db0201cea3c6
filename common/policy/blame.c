#include "policy/blame.h"

#include <string.h>

#include "base/text.h"
#include "check/control.h"
#include "policy/policy.h"

/* gpu.ecc judges this one itself, so the table has no rule for it. */
static const struct counter_rule uncorrectable_ecc = {
	.name = "ecc_uncorrected",
	.check = "gpu.ecc",
	.text = "uncorrectable ECC errors",
	.from_zero = true,
	.ends_jobs = true,
	.severity = SEVERITY_BROKEN,
	.action = ACTION_RESET_GPU,
};

struct inquiry {
	struct job_record *record;
	const struct evidence *evidence;
	void (*visit)(const struct inquiry *inquiry, struct job_part *part,
		      const struct tallies *counters);
};

/* A job on one node has little use for its NICs, but its record shows them all the same. */
static bool bears_on(const struct job_record *record, const struct finding *finding)
{
	struct job with_nics = record->job;

	with_nics.multi_node = true;
	/* Internal errors are the admin's business. */
	return !text_after(finding->check, "nhc.") &&
	       policy_concerns_job(finding, &with_nics, &record->devices);
}

static void walk_parts(const struct inquiry *inquiry)
{
	struct job_record *record = inquiry->record;
	const struct facts *facts = inquiry->evidence->facts;

	LIST_EACH (gpu, &facts->gpus) {
		if (!pci_set_has(&record->devices.gpus, gpu->pci))
			continue;

		const struct device device = gpu_device(gpu);
		struct job_part *part = job_record_part(record, &device);
		struct tallies counters = gpu->health.counters;

		if (gpu->model[0])
			TEXT_COPY(part->model, gpu->model);
		tallies_set(&counters, uncorrectable_ecc.name, gpu->health.ecc_uncorrected);
		inquiry->visit(inquiry, part, &counters);
	}
	LIST_EACH (port, &facts->ports) {
		const struct device device = port_device(port);

		if (pci_set_has(&record->devices.nics, port->pci) &&
		    port_is_watched(inquiry->evidence->config, port))
			inquiry->visit(inquiry, job_record_part(record, &device), &port->counters);
	}
	LIST_EACH (hop, &facts->hops) {
		const struct device device = facts_device(facts, hop->kind, hop->pci);

		if (hop->in_scope && hop->counters.count)
			inquiry->visit(inquiry, job_record_part(record, &device), &hop->counters);
	}
}

static void note_start(const struct inquiry *inquiry UNUSED, struct job_part *part,
		       const struct tallies *counters)
{
	for (size_t i = 0; i < counters->count; i++)
		if (fact_measured(counters->items[i].value))
			tallies_set(&part->start, counters->items[i].name,
				    counters->items[i].value);
}

/* An open fault or a finding has no source, and the kernel's record or the counter behind it does.
 */
static bool supersedes(const struct incident *later, const struct incident *earlier)
{
	const bool as_grave = later->lethal >= earlier->lethal &&
			      later->finding.status >= earlier->finding.status &&
			      later->finding.severity >= earlier->finding.severity;

	if (earlier->when != later->when ||
	    !finding_same_subject(&earlier->finding, &later->finding))
		return false;
	if (earlier->source[0])
		return strcmp(earlier->source, later->source) == 0;
	return as_grave || (!later->source[0] && !earlier->reported);
}

static void enter(struct job_record *record, const struct incident *incident)
{
	LIST_EACH (earlier, &record->incidents) {
		if (supersedes(incident, earlier)) {
			const struct incident heard = *earlier;

			*earlier = *incident;
			earlier->told = heard.told;
			earlier->reported = heard.reported;
			earlier->announced = heard.announced;
			return;
		}
	}
	*LIST_APPEND(&record->incidents) = *incident;
}

void blame_take_stock(struct job_record *record, const struct evidence *evidence,
		      const struct findings *findings, enum moment when)
{
	walk_parts(&(struct inquiry){ record, evidence, note_start });
	LIST_EACH (finding, findings) {
		/* An event that merely warns is some earlier job's. */
		const enum status least =
			finding->event && !finding->training ? STATUS_UNKNOWN : STATUS_WARN;
		struct incident incident = { .finding = *finding, .when = when, .count = 1 };

		TEXT_COPY(incident.source, finding->message);
		if (finding->status >= least && bears_on(record, finding))
			enter(record, &incident);
		if (finding->status == STATUS_OK && strcmp(finding->check, CUDA_CHECK) == 0)
			pci_set_add(&record->cuda_passed, finding->device.pci);
	}
}

static void enter_during(const struct inquiry *inquiry, struct incident *incident)
{
	const struct evidence *evidence = inquiry->evidence;
	struct job_record *record = inquiry->record;

	incident->when = MOMENT_DURING;
	incident->lethal &= policy_concerns_job(&incident->finding, &record->job, &record->devices);
	if (!check_is_idle(evidence->config, evidence->paused, incident->finding.check) &&
	    bears_on(record, &incident->finding))
		enter(record, incident);
}

/* Corrected errors trickle in on any hardware, so a long job may have more of them. */
static bool is_notable(const struct inquiry *inquiry, const struct counter_rule *rule, int64_t rise)
{
	const int64_t took_s = inquiry->evidence->facts->host.uptime_s.value -
			       inquiry->record->start_uptime_s.value;
	const int64_t windows =
		rule->from_zero || took_s <= rule->window_s ? 1 : took_s / rule->window_s;
	const int64_t limit = rule->warn ? rule->warn : rule->fail;

	return rule->ends_jobs || (limit && rise / windows >= limit);
}

static void judge_rise(const struct inquiry *inquiry, const struct device *device, const char *name,
		       int64_t rise)
{
	const struct counter_rule *rule =
		strcmp(name, uncorrectable_ecc.name) == 0
			? &uncorrectable_ecc
			: counter_rules_find(inquiry->evidence->counter_rules, name);

	if (!rule || !is_notable(inquiry, rule, rise))
		return;

	const bool broken = rule->severity == SEVERITY_BROKEN;
	const struct hop *hop = facts_find_hop(inquiry->evidence->facts, device->pci);
	struct incident incident = { .finding = { .status = broken ? STATUS_FAIL : STATUS_WARN,
						  .device = *device,
						  .action = broken ? rule->action : ACTION_NONE,
						  .severity = rule->severity,
						  .event = true },
				     .blame = BLAME_HARDWARE,
				     .lethal = rule->ends_jobs,
				     .count = rise };

	if (hop && device->kind == DEVICE_SWITCH)
		incident.finding.affects = hop->serves;
	TEXT_COPY(incident.finding.check, rule->check);
	TEXT_FORMAT(incident.finding.message, "%s: %lld", rule->text, (long long)rise);
	TEXT_COPY(incident.source, name);
	enter_during(inquiry, &incident);
}

static void compare_counters(const struct inquiry *inquiry, struct job_part *part,
			     const struct tallies *counters)
{
	for (size_t i = 0; i < counters->count; i++) {
		const struct tally *now = &counters->items[i];
		const struct fact start = tallies_get(&part->start, now->name);

		/* One that has been reset may hold anything. */
		if (!fact_measured(start) || !fact_measured(now->value) || start.value < 0 ||
		    now->value.value <= start.value)
			continue;
		tallies_set(&part->rises, now->name, fact_of(now->value.value - start.value));
		judge_rise(inquiry, &part->device, now->name, now->value.value - start.value);
	}
}

static void judge_record(const struct inquiry *inquiry, const struct log_event *event)
{
	struct incident incident = { .finding = checks_describe_event(inquiry->evidence, event),
				     .blame =
					     event->needs_confirming ? BLAME_UNCLEAR : event->blame,
				     .count = event->count };

	if (pauses_cover_event(&inquiry->evidence->earlier->pauses, event))
		return;
	if (event->counter[0]) {
		/* A count that names no device of the job's says nothing of the job. */
		if (incident.finding.device.pci.known)
			judge_rise(inquiry, &incident.finding.device, event->counter, event->count);
		return;
	}
	if (event->needs_confirming)
		finding_only_warn(&incident.finding, "");
	/* The other evidence has overruled the kernel's rule. */
	if (!event->needs_confirming && incident.finding.status != event->verdict.status) {
		incident.blame =
			incident.finding.status == STATUS_FAIL ? BLAME_HARDWARE : BLAME_APPLICATION;
		incident.doubtful = true;
	}
	incident.lethal = incident.blame != BLAME_UNCLEAR;
	TEXT_COPY(incident.source, event->verdict.message);
	enter_during(inquiry, &incident);
}

/* Whether the job started with it, or the kernel's records or the counters have said as much. */
static bool is_known(const struct job_record *record, const struct incident *incident)
{
	const struct finding *finding = &incident->finding;

	LIST_EACH (earlier, &record->incidents) {
		if (!finding_same_subject(&earlier->finding, finding))
			continue;
		if (earlier->when == MOMENT_START
			    ? earlier->finding.status == STATUS_FAIL ||
				      (earlier->finding.status == STATUS_WARN &&
				       finding->status == STATUS_WARN)
			    : earlier->source[0] && earlier->blame >= incident->blame &&
				      earlier->lethal >= incident->lethal)
			return true;
	}
	return false;
}

/* Such as a power limit, a version or a mount: the config expects it, and no part has failed. */
static bool is_of_setup(const struct check *check)
{
	return check && check->traits & CHECK_NO_OFFENCE && check->severity == SEVERITY_DEGRADED &&
	       check->action == ACTION_CONFIGURE;
}

static void judge_finding(const struct inquiry *inquiry, const struct finding *finding)
{
	const struct check *check = check_find(finding->check);
	const bool on_device = finding->device.kind != DEVICE_NODE &&
			       finding->device.kind != DEVICE_HOST && !is_of_setup(check);
	/* One that was up in the prolog has dropped, even where nothing else expects it. */
	const bool is_link = on_device && check && check->traits & CHECK_TRAINS_AT_BOOT;
	const bool broken = finding->status == STATUS_FAIL &&
			    finding->severity == SEVERITY_BROKEN && !finding->raised &&
			    !is_of_setup(check);
	const struct incident left = { .finding = *finding, .when = MOMENT_END, .count = 1 };
	struct incident incident = { .finding = *finding,
				     .blame = on_device || broken ? BLAME_HARDWARE : BLAME_UNCLEAR,
				     .lethal = broken || is_link,
				     .count = 1 };

	if (strcmp(finding->check, LEFTOVERS_CHECK) == 0) {
		if (finding->status != STATUS_OK && bears_on(inquiry->record, finding))
			enter(inquiry->record, &left);
	} else if (finding->status == STATUS_UNKNOWN) {
		notes_add(&inquiry->record->notes, reason_describe(finding).text);
	} else if (((finding->status == STATUS_FAIL && !check_only_warns(finding->check)) ||
		    (finding->status == STATUS_WARN && is_link)) &&
		   !is_known(inquiry->record, &incident)) {
		enter_during(inquiry, &incident);
	}
}

void blame_assign(struct job_record *record, const struct evidence *evidence,
		  const struct findings *findings, const struct facts *log)
{
	const struct inquiry inquiry = { record, evidence, compare_counters };

	LIST_EACH (event, &log->events)
		judge_record(&inquiry, event);
	if (fact_true(log->host.log_lost))
		notes_add(&record->notes, "some kernel records of the job's time were overwritten");
	walk_parts(&inquiry);
	LIST_EACH (finding, findings)
		judge_finding(&inquiry, finding);
}

void blame_wedge(struct job_record *record, const struct wedge *wedge)
{
	if (!wedge->runs || !job_run_same(job_run_of(&record->job), wedge->fault.during))
		return;
	LIST_EACH (incident, &record->incidents) {
		if (incident->when == MOMENT_DURING && incident->blame == BLAME_HARDWARE &&
		    incident->finding.device.kind == DEVICE_GPU) {
			incident->blame = BLAME_APPLICATION;
			incident->wedged_runs = wedge->runs;
		}
	}
}

/* Hardware that fails makes programs fault too; hardware that is merely slow does not. */
enum weight { WEIGHT_SLOW, WEIGHT_APPLICATION, WEIGHT_LETHAL, WEIGHT_BROKEN };

static enum weight weight(const struct incident *incident)
{
	const struct finding *finding = &incident->finding;

	if (incident->blame == BLAME_APPLICATION && !incident->wedged_runs)
		return WEIGHT_APPLICATION;
	if (!incident->lethal)
		return WEIGHT_SLOW;
	return finding->status == STATUS_FAIL && finding->severity == SEVERITY_BROKEN
		       ? WEIGHT_BROKEN
		       : WEIGHT_LETHAL;
}

const struct incident *blame_explain_failure(const struct job_record *record)
{
	const struct incident *lead = NULL;

	LIST_EACH (incident, &record->incidents)
		if (incident->blame != BLAME_UNCLEAR &&
		    (incident->count > incident->told || weight(incident) == WEIGHT_BROKEN) &&
		    (!lead || weight(incident) > weight(lead) ||
		     (weight(incident) == weight(lead) && incident->doubtful > lead->doubtful)))
			lead = incident;
	return lead;
}
