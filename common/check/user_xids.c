/* Xids that programs can raise on a sound GPU. One says nothing of the hardware; the same one under
 * several users does. */
#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "check/judge.h"

#define XID_CHECK "gpu.xid"

/* Under how many users the event fails; 0 for an event of another kind. */
static int64_t users_to_fail(const struct evidence *evidence, const struct log_event *event)
{
	/* As a warning it does not point at this GPU, whoever meets it: the CUDA test decides. */
	if (event->provokable)
		return event->verdict.status == STATUS_FAIL ? 2 : 0;
	return event->blame == BLAME_APPLICATION && event->verdict.status == STATUS_WARN &&
			       strcmp(event->verdict.check, XID_CHECK) == 0
		       ? evidence->config->xid_users
		       : 0;
}

static bool still_counts(const struct user_xid *seen, const struct evidence *evidence)
{
	const struct gpu *gpu = facts_find_gpu(evidence->facts, seen->gpu.pci);
	const struct device now = gpu ? gpu_device(gpu) : seen->gpu;
	const struct finding subject = { .check = XID_CHECK, .device = seen->gpu };

	return evidence->facts->host.uptime_s.value - DAY_S < seen->seen_s &&
	       !device_other_part(&seen->gpu, &now) &&
	       (!seen->spent || faults_find(&evidence->earlier->faults, &subject));
}

static bool is_of(const struct user_xid *seen, const struct log_event *event)
{
	return pci_same(seen->gpu.pci, event->verdict.device.pci) &&
	       strcmp(seen->message, event->verdict.message) == 0;
}

static int64_t count_users(const struct evidence *evidence, const struct log_event *event)
{
	const struct job_run *run = &event->verdict.during;
	int64_t users = run->id != 0;

	LIST_EACH (seen, &evidence->earlier->user_xids)
		users += is_of(seen, event) && still_counts(seen, evidence) &&
			 !(run->id && seen->uid == run->uid);
	return users;
}

static bool is_wedged(const struct evidence *evidence, const struct gpu *gpu)
{
	struct findings verdicts = { 0 };
	struct judge judge = { evidence, check_find("gpu.recovery"), gpu_device(gpu), &verdicts };

	check_gpu_recovery(&judge, gpu);
	judge.check = check_find(CUDA_CHECK);
	check_gpu_cuda(&judge, gpu);
	LIST_REMOVE_IF(verdict, &verdicts, verdict->severity != SEVERITY_BROKEN);

	const bool wedged = findings_status(&verdicts) == STATUS_FAIL;

	LIST_FREE(&verdicts);
	return wedged;
}

/* The driver logs its recovery action too, as an Xid of its own. */
static bool driver_agrees(const struct evidence *evidence, const struct log_event *event)
{
	const struct gpu *gpu = facts_find_gpu(evidence->facts, event->verdict.device.pci);

	LIST_EACH (other, &evidence->facts->events)
		if (finding_same_subject(&other->verdict, &event->verdict) &&
		    text_after(other->verdict.message, "Xid 154,") &&
		    other->verdict.status == STATUS_FAIL)
			return true;
	return gpu && is_wedged(evidence, gpu);
}

void judge_user_xid(const struct evidence *evidence, const struct log_event *event,
		    struct finding *finding)
{
	const int64_t enough = users_to_fail(evidence, event);

	if (!enough || (event->provokable && driver_agrees(evidence, event)))
		return;
	if (count_users(evidence, event) < enough) {
		finding_only_warn(finding, ", as programs can cause it");
		return;
	}
	TEXT_APPEND(finding->message, ", under %lld users in a day", (long long)enough);
	finding->during = (struct job_run){ .id = 0 };
	if (finding->status == STATUS_FAIL)
		return;
	finding->status = STATUS_FAIL;
	finding->severity = SEVERITY_DEGRADED;
	finding->action = ACTION_RESET_GPU;
	finding->quiet_s = DAY_S;
}

static void remember(const struct evidence *evidence, const struct log_event *event,
		     struct state *state)
{
	const int64_t uid = event->verdict.during.uid;
	const bool fails = count_users(evidence, event) >= users_to_fail(evidence, event);

	LIST_REMOVE_IF(seen, &state->user_xids, is_of(seen, event) && seen->uid == uid);

	struct user_xid *latest = LIST_APPEND(&state->user_xids);

	*latest = (struct user_xid){ .gpu = checks_event_device(evidence->facts, event),
				     .uid = uid,
				     .seen_s = evidence->facts->host.uptime_s.value };
	TEXT_COPY(latest->message, event->verdict.message);
	LIST_EACH (seen, &state->user_xids)
		seen->spent |= fails && is_of(seen, event);
}

void remember_user_xids(const struct evidence *evidence, struct state *state)
{
	LIST_REMOVE_IF(seen, &state->user_xids, !still_counts(seen, evidence));
	LIST_EACH (event, &evidence->facts->events)
		if (event->verdict.during.id && users_to_fail(evidence, event) &&
		    !checks_pass_over(evidence, event))
			remember(evidence, event, state);
}
