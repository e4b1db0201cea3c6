#include "policy/hit.h"

#include <string.h>

#include "base/text.h"
#include "policy/policy.h"

/* A fault that the config has raised keeps new jobs off, but does not ruin one that runs. */
static bool is_broken(const struct finding *finding)
{
	return finding->status == STATUS_FAIL && finding->severity == SEVERITY_BROKEN &&
	       !finding->raised;
}

/* A fault of the whole node keeps new jobs off it, but says little of one that runs. Nor does a GPU
 * that may only be in a reset, which a site's own prolog can start after ours. The only job
 * beside a probe is the one that runs it. */
static bool is_hit(const struct job_record *record, const struct fault *fault)
{
	const struct finding *finding = &fault->finding;
	const enum device_kind kind = finding->device.kind;
	const bool uses_nvlink = record->devices.gpus.count > 1 || record->job.multi_node;

	return !fault->dormant && !fact_measured(fault->brief_since_s) && is_broken(finding) &&
	       kind != DEVICE_NODE && kind != DEVICE_HOST &&
	       (kind != DEVICE_NVSWITCH || uses_nvlink) &&
	       strcmp(finding->check, LEFTOVERS_CHECK) != 0 &&
	       !text_after(finding->check, PROBE_PREFIX) &&
	       policy_concerns_job(finding, &record->job, &record->devices);
}

static struct incident *incident_of(const struct job_record *record, const struct fault *fault)
{
	if (!is_hit(record, fault))
		return NULL;
	LIST_EACH (incident, &record->incidents)
		if (incident->when == MOMENT_DURING && is_broken(&incident->finding) &&
		    finding_same_subject(&incident->finding, &fault->finding))
			return incident;
	return NULL;
}

void hit_enter(struct job_record *record, const struct faults *faults)
{
	LIST_EACH (fault, faults)
		if (is_hit(record, fault) && !incident_of(record, fault))
			*LIST_APPEND(&record->incidents) =
				(struct incident){ .finding = fault->finding,
						   .when = MOMENT_DURING,
						   .blame = BLAME_HARDWARE,
						   .lethal = true,
						   .count = 1 };
}

struct hearing {
	bool reported;
	bool announced;
	bool explained;
};

/* A device's further faults are most likely symptoms of its first, and so no news. */
static struct hearing heard_of(const struct job_record *record, const struct incident *hit)
{
	struct hearing heard = { .reported = false };

	LIST_EACH (incident, &record->incidents) {
		if (!device_same_place(&incident->finding.device, &hit->finding.device))
			continue;
		heard.reported |= incident->reported;
		heard.announced |= incident->announced;
		heard.explained |=
			incident->told && (incident == hit || is_broken(&incident->finding));
	}
	return heard;
}

static const struct incident *find_lead(const struct job_record *record,
					const struct faults *faults, bool unreported_only)
{
	const struct incident *lead = NULL;

	LIST_EACH (fault, faults) {
		const struct incident *hit = incident_of(record, fault);

		if (hit && !(unreported_only && heard_of(record, hit).reported) &&
		    (!lead || policy_leads(&hit->finding, &lead->finding)))
			lead = hit;
	}
	return lead;
}

const struct incident *hit_find(const struct job_record *record, const struct faults *faults)
{
	return find_lead(record, faults, false);
}

const struct incident *hit_find_unreported(const struct job_record *record,
					   const struct faults *faults)
{
	return find_lead(record, faults, true);
}

void hit_mark_reported(struct job_record *record, const struct faults *faults, bool announced)
{
	LIST_EACH (fault, faults) {
		struct incident *hit = incident_of(record, fault);

		if (hit && !hit->reported) {
			hit->reported = true;
			hit->announced = announced;
		}
	}
}

bool hit_was_explained(const struct job_record *record, const struct incident *hit)
{
	return heard_of(record, hit).explained;
}

bool hit_was_announced(const struct job_record *record, const struct incident *hit)
{
	return heard_of(record, hit).announced;
}

/* Of the kernel's records, it is those whose rule says so in its text. */
const struct incident *hit_find_corruption(const struct job_record *record)
{
	LIST_EACH (incident, &record->incidents)
		if (incident->when == MOMENT_DURING && incident->lethal &&
		    incident->blame == BLAME_HARDWARE &&
		    (text_has_word("gpu.ecc gpu.ras", " ", incident->finding.check) ||
		     strstr(incident->finding.message, "memory error")))
			return incident;
	return NULL;
}

enum obstacle hit_obstacle(const struct job_record *record, const struct job_traits *traits)
{
	const enum response_kind kind = record->job.response.kind;

	if (kind == RESPONSE_TELL)
		return OBSTACLE_NONE;
	if (record->devices.doubt[0])
		return OBSTACLE_DOUBT;
	if (kind != RESPONSE_SIGNAL && traits->is_cron)
		return OBSTACLE_CRON;
	if (kind != RESPONSE_REQUEUE)
		return OBSTACLE_NONE;
	if (!traits->may_requeue)
		return OBSTACLE_NOT_MOVABLE;
	return traits->moves >= MOST_MOVES ? OBSTACLE_MOVES : OBSTACLE_NONE;
}
