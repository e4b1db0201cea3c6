#include "state/faults.h"

#define LONGEST_RESET_S 120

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
	if (a->raised != b->raised)
		return b->raised;
	return !a->quiet_s != !b->quiet_s ? !a->quiet_s : a->action > b->action;
}

/* A site may reset its GPUs between jobs. What outlasts that is an offence after all. */
static void notice_lasting(struct fault *fault, const struct finding *finding,
			   const struct sighting *run)
{
	if (!fact_measured(fault->brief_since_s) ||
	    (finding->like_reset && !fault->stale &&
	     run->uptime_s - fault->brief_since_s.value < LONGEST_RESET_S))
		return;
	fault->brief_since_s = fact_absent();
	fault->counted = finding->excused;
	fault->announced = false;
}

void faults_open(struct faults *faults, const struct finding *finding, const struct sighting *run)
{
	struct fault *fault = faults_find(faults, finding);

	if (!fault) {
		fault = LIST_APPEND(faults);
		*fault = (struct fault){ .finding = *finding,
					 .since = run->now,
					 .sightings = 1,
					 .counted = finding->excused || finding->like_reset };
		if (finding->like_reset)
			fault->brief_since_s = fact_of(run->uptime_s);
	} else if (fault->sightings && run->counts) {
		fault->sightings++;
	}
	notice_lasting(fault, finding, run);
	if (!finding_may_flicker(finding) || fault->sightings >= run->runs_to_open)
		fault->sightings = 0;
	if (finding->quiet_s)
		fault->seen_s = run->uptime_s;
	if (!finding->event || graver(finding, &fault->finding))
		fault->finding = *finding;
	if (finding->event)
		fault->announced = false;
	fault->dormant = fault->sightings > 0;
	fault->stale = false;
	fault->clean_runs = 0;
}

static bool passes(const struct finding *verdict)
{
	return verdict && verdict->status <= STATUS_WARN;
}

static void review_state(struct fault *fault, const struct finding *verdict,
			 const struct sighting *run)
{
	if (passes(verdict)) {
		fault->dormant = true;
		fault->stale = false;
	} else if (fault->stale &&
		   (run->conclusive || (run->for_job && verdict && !verdict->training))) {
		fault->dormant = false;
	}
}

void faults_record(struct faults *faults, const struct findings *findings,
		   const struct sighting *run)
{
	LIST_EACH (finding, findings)
		if (finding->status == STATUS_FAIL)
			faults_open(faults, finding, run);
	LIST_EACH (fault, faults)
		if (!fault->finding.event)
			review_state(fault, findings_worst_like(findings, &fault->finding), run);
}

/* Returns whether the fault closes. */
static bool count_run(struct fault *fault, struct findings *findings, const struct sighting *run)
{
	const struct finding *verdict = findings_worst_like(findings, &fault->finding);

	if (fault->sightings && passes(verdict)) {
		finding_only_warn(&fault->finding, ", but has since recovered");
		*LIST_APPEND(findings) = fault->finding;
		return true;
	}
	if (fault->sightings)
		return !verdict || verdict->status != STATUS_FAIL;
	fault->clean_runs =
		!fault->finding.event && passes(verdict) ? fault->clean_runs + run->counts : 0;
	return fault->clean_runs >= run->runs_to_close ||
	       (run->in_service && fault->dormant && !fault->stale &&
		(!verdict || passes(verdict)));
}

void faults_count_health_run(struct faults *faults, struct findings *findings,
			     const struct sighting *run)
{
	LIST_REMOVE_IF(fault, faults, count_run(fault, findings, run));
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

static bool ends_with_the_boot(const struct fault *fault)
{
	return fault->sightings ||
	       (fault->finding.event && finding_calls_for_reboot(&fault->finding));
}

void faults_after_reboot(struct faults *faults)
{
	LIST_REMOVE_IF(fault, faults, ends_with_the_boot(fault));
	LIST_EACH (fault, faults) {
		fault->stale |= !fault->dormant;
		fault->dormant = !fault->finding.event;
		fault->announced = false;
		fault->clean_runs = fault->seen_s = 0;
	}
}

void faults_acknowledge(struct faults *faults)
{
	LIST_REMOVE_IF(fault, faults, fault->announced && fault->finding.event);
	LIST_EACH (fault, faults) {
		fault->dormant |= fault->announced;
		fault->stale &= !fault->announced;
		fault->announced = false;
	}
}

void faults_confirm_all(struct faults *faults)
{
	LIST_EACH (fault, faults) {
		fault->dormant &= !fault->sightings;
		fault->sightings = 0;
	}
}

bool faults_any_standing(const struct faults *faults)
{
	LIST_EACH (fault, faults)
		if (!fault->dormant)
			return true;
	return false;
}

bool faults_any_past_limit(const struct faults *faults)
{
	LIST_EACH (fault, faults)
		if (!fault->dormant && fault->withheld == WITHHELD_BY_LIMIT)
			return true;
	return false;
}
