/* The kernel's log and its taint. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"
#include "model/taint.h"

#define RECENT_S 3600
#define LOG_CHECK "kernel.log"

bool checks_pass_over(const struct evidence *evidence, const struct log_event *event)
{
	const struct fact cursor = evidence->earlier->log_cursor;

	return (fact_measured(cursor) && fact_measured(event->sequence) &&
		event->sequence.value < cursor.value) ||
	       pauses_cover_event(&evidence->earlier->pauses, event);
}

/* Before our first run somebody may have dealt with it, and we would not know. */
static bool predates_us(const struct evidence *evidence, const struct log_event *event)
{
	const struct fact uptime = evidence->facts->host.uptime_s;

	return !fact_measured(evidence->earlier->log_cursor) && fact_measured(uptime) &&
	       fact_measured(event->time_s) && uptime.value - event->time_s.value > RECENT_S;
}

struct device checks_event_device(const struct facts *facts, const struct log_event *event)
{
	const struct device *device = &event->verdict.device;

	return device->kind == DEVICE_HOST ? *device
					   : facts_device(facts, device->kind, device->pci);
}

/* Whether some GPU is known to be at fault, or is not judged at all. */
static bool has_suspect_gpu(const struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;

	LIST_EACH (finding, judge->findings)
		if (finding->status == STATUS_FAIL && finding->device.kind == DEVICE_GPU &&
		    finding->severity == SEVERITY_BROKEN)
			return true;
	LIST_EACH (fault, &evidence->earlier->faults)
		if (!fault->dormant && fault->finding.device.kind == DEVICE_GPU &&
		    finding_calls_for_reboot(&fault->finding))
			return true;
	LIST_EACH (gpu, &evidence->facts->gpus)
		if (fact_true(gpu->on_bus) && gpu->set_aside)
			return true;
	return false;
}

static void report_event(const struct judge *judge, const struct log_event *event)
{
	const struct evidence *evidence = judge->evidence;
	struct finding *finding = LIST_APPEND(judge->findings);

	*finding = checks_describe_event(evidence, event);
	finding->on_bus |= (judge->check->traits & CHECK_ON_BUS) != 0;
	/* No GPU or NIC depends on it, so jobs may not either. */
	if (finding->device.kind == DEVICE_PCI && fact_true(evidence->facts->host.bus_listed))
		finding->severity = SEVERITY_DEGRADED;
	if (predates_us(evidence, event))
		finding_only_warn(finding, ", over an hour ago");
	/* On a live node the checks that ask the driver are the confirmation. */
	if (event->needs_confirming && evidence->driver_asked)
		finding_only_warn(finding, "");
	/* A fault of the whole node would outlast the reset of the GPU that is meant. */
	if (finding->device.kind == DEVICE_NODE && finding->action == ACTION_RESET_GPU &&
	    has_suspect_gpu(judge))
		finding_only_warn(finding, "");
	if (event->count > 1 && finding->status != STATUS_FAIL)
		TEXT_APPEND(finding->message, ", %lld times", (long long)event->count);
}

/* The checks of what one GPU driver logs. */
static const struct {
	const char *check;
	const char *driver;
} driver_checks[] = { { "gpu.xid", "nvidia" }, { "gpu.ras", "amdgpu" } };

static bool judges_gpu_of(const struct facts *facts, const char *driver)
{
	LIST_EACH (gpu, &facts->gpus)
		if (!gpu->set_aside && text_has_word(gpu_vendor(gpu)->drivers, " ", driver))
			return true;
	return false;
}

/* A quiet log says nothing of hardware that the node lacks. No fault waits for the pass that is
 * then left out, as what the log reports are events, which a pass does not clear. */
static bool has_hardware_for(const struct facts *facts, const char *check)
{
	if (!fact_true(facts->host.bus_listed))
		return true;
	if (strcmp(check, "gpu.sxid") == 0)
		return fact_true(facts->host.nvswitches);
	for (size_t i = 0; i < ARRAY_SIZE(driver_checks); i++)
		if (strcmp(check, driver_checks[i].check) == 0)
			return judges_gpu_of(facts, driver_checks[i].driver);
	return true;
}

void check_log_events(const struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;

	LIST_EACH (event, &evidence->facts->events)
		if (strcmp(event->verdict.check, judge->check->name) == 0 && !event->counter[0] &&
		    !checks_pass_over(evidence, event))
			report_event(judge, event);
	if (fact_measured(evidence->facts->host.log_next) &&
	    has_hardware_for(evidence->facts, judge->check->name))
		judge_pass(judge);
}

/* Another run may have counted them since they were read. */
static int64_t newly_lost(const struct evidence *evidence)
{
	const struct host *host = &evidence->facts->host;

	return evidence->earlier->log_cursor.value < host->log_next.value ? host->log_lost.value
									  : 0;
}

void check_kernel_log(const struct judge *judge)
{
	const struct host *host = &judge->evidence->facts->host;
	const int64_t lost = judge->evidence->earlier->log_lost + newly_lost(judge->evidence);

	check_log_events(judge);
	if (host->log_next.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot read the kernel log: %s", host->log_trouble);
	else if (lost)
		judge_warn(
			judge,
			"%lld kernel records of this boot were overwritten before they were read",
			(long long)lost);
}

void remember_kernel_log(const struct evidence *evidence, struct state *state)
{
	if (!check_is_idle(evidence->config, evidence->paused, LOG_CHECK))
		state->log_lost += newly_lost(evidence);
	LIST_EACH (event, &evidence->facts->events)
		state->log_has_old_failure |= event->verdict.status == STATUS_FAIL &&
					      !event->needs_confirming && !event->provokable &&
					      predates_us(evidence, event);
}

/* Only a machine check says that the hardware may compute wrongly. An oops or a bad page is most
 * often a bug, which every node shares and which a user may set off. */
void check_kernel_taint(const struct judge *judge)
{
	const struct config *config = judge->evidence->config;
	const struct fact taint = judge->evidence->facts->host.taint;
	char flags[MESSAGE_SIZE] = "";

	if (!judge_has(judge, taint, "the kernel's taint"))
		return;

	const int64_t fatal = taint.value & config->taint_fail;

	taint_describe(flags, sizeof(flags), fatal ? fatal : taint.value & config->taint_warn);
	if (fatal)
		judge_fail(judge, "kernel taint %s", flags)->severity =
			fatal & taint_mask("M") ? SEVERITY_BROKEN : SEVERITY_DEGRADED;
	else if (flags[0])
		judge_warn(judge, "kernel taint %s", flags);
	else
		judge_pass(judge);
}
