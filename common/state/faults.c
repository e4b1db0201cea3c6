#include "state/faults.h"

struct fault *faults_find(const struct faults *faults, const struct finding *like)
{
	LIST_EACH (fault, faults)
		if (finding_same_subject(&fault->finding, like))
			return fault;
	return NULL;
}

/* A GPU's first Xid is usually the cause of those that follow, so only a graver one replaces it. */
static bool graver(const struct finding *a, const struct finding *b)
{
	if (a->severity != b->severity)
		return a->severity > b->severity;
	return !a->quiet_s != !b->quiet_s ? !a->quiet_s : a->action > b->action;
}

static void open_fault(struct faults *faults, const struct finding *finding, int64_t now,
		       int64_t uptime_s)
{
	struct fault *fault = faults_find(faults, finding);

	if (!fault) {
		*LIST_APPEND(faults) = (struct fault){ .finding = *finding,
						       .since = now,
						       .seen_s = finding->quiet_s ? uptime_s : 0 };
		return;
	}
	if (finding->quiet_s)
		fault->seen_s = uptime_s;
	if (!finding->event || graver(finding, &fault->finding))
		fault->finding = *finding;
	if (finding->event)
		fault->announced = false;
	fault->dormant = false;
	fault->clean_runs = 0;
}

static bool passes(const struct finding *verdict)
{
	return verdict && verdict->status <= STATUS_WARN;
}

void faults_record(struct faults *faults, const struct findings *findings, int64_t now,
		   int64_t uptime_s)
{
	LIST_EACH (finding, findings)
		if (finding->status == STATUS_FAIL)
			open_fault(faults, finding, now, uptime_s);
	LIST_EACH (fault, faults)
		if (!fault->finding.event && passes(findings_worst_like(findings, &fault->finding)))
			fault->dormant = true;
}

static bool needless(const struct fault *fault, const struct findings *findings)
{
	const struct finding *verdict = findings_worst_like(findings, &fault->finding);

	return fault->dormant && (!verdict || passes(verdict));
}

void faults_count_health_run(struct faults *faults, const struct findings *findings, int64_t needed,
			     bool in_service)
{
	LIST_EACH (fault, faults) {
		const bool clean = !fault->finding.event &&
				   passes(findings_worst_like(findings, &fault->finding));

		fault->clean_runs = clean ? fault->clean_runs + 1 : 0;
	}
	LIST_REMOVE_IF(fault, faults,
		       fault->clean_runs >= needed || (in_service && needless(fault, findings)));
}

/* No call tells when a GPU was last reset. But only a reset takes back a recovery action or
 * the count of uncorrectable errors, so seeing them go is proof of one. */
static bool reset_since(struct fault *fault, const struct gpu_health *health)
{
	if (fact_is(health->access, ACCESS_NEEDS_RESET) || fact_true(health->ecc_uncorrected) ||
	    fact_is(health->recovery, RECOVERY_RESET) ||
	    fact_is(health->recovery, RECOVERY_DRAIN_AND_RESET)) {
		fault->reset_awaited = true;
		return false;
	}
	return fault->reset_awaited && fact_is(health->access, ACCESS_OK) &&
	       health->ecc_uncorrected.state != FACT_UNREADABLE &&
	       (health->recovery.state == FACT_ABSENT || fact_is(health->recovery, RECOVERY_NONE));
}

static bool mended(struct fault *fault, const struct facts *facts)
{
	const struct finding *finding = &fault->finding;
	const struct gpu *gpu = facts_find_gpu(facts, finding->device.pci);

	if (finding->quiet_s && facts->host.uptime_s.value - finding->quiet_s >= fault->seen_s)
		return true;
	if (!finding->event || finding->device.kind != DEVICE_GPU || !gpu)
		return false;

	const struct device now = gpu_device(gpu);

	return device_other_part(&finding->device, &now) ||
	       (finding->action == ACTION_RESET_GPU && reset_since(fault, &gpu->health));
}

void faults_close_mended(struct faults *faults, const struct facts *facts)
{
	LIST_REMOVE_IF(fault, faults, mended(fault, facts));
}

void faults_after_reboot(struct faults *faults)
{
	LIST_REMOVE_IF(fault, faults,
		       fault->finding.event && (fault->finding.action == ACTION_REBOOT ||
						fault->finding.action == ACTION_RESET_GPU));
	LIST_EACH (fault, faults) {
		fault->announced = false;
		fault->clean_runs = fault->seen_s = 0;
	}
}

void faults_acknowledge(struct faults *faults)
{
	LIST_REMOVE_IF(fault, faults, fault->announced && fault->finding.event);
	LIST_EACH (fault, faults) {
		fault->dormant |= fault->announced;
		fault->announced = false;
	}
}

bool faults_any_standing(const struct faults *faults)
{
	LIST_EACH (fault, faults)
		if (!fault->dormant)
			return true;
	return false;
}
