/* Is every GPU there, and will the driver use it? */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"

static bool expects_library(const struct evidence *evidence)
{
	LIST_EACH (gpu, &evidence->facts->gpus)
		if (gpu_wants_driver(gpu))
			return true;
	/* Pasted output of nvidia-smi comes without the bus, and from a node that has GPUs. */
	return evidence->from_file && !fact_measured(evidence->facts->host.bus_listed);
}

static const struct gpu *find_driverless(const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (!gpu->out_of_scope && fact_is(gpu->bound, false) && !gpu->driver_loaded)
			return gpu;
	return NULL;
}

static bool any_driver_loaded(const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (gpu->driver_loaded)
			return true;
	return false;
}

void check_gpu_driver(const struct judge *judge)
{
	const struct host *host = &judge->evidence->facts->host;
	const struct gpu *driverless = find_driverless(judge->evidence->facts);

	if (driverless) {
		const char *drivers = gpu_vendor(driverless)->drivers;

		judge_fail(judge, "driver not loaded: %.*s", (int)strcspn(drivers, " "), drivers)
			->action = ACTION_CONFIGURE;
	} else if (!expects_library(judge->evidence)) {
		if (any_driver_loaded(judge->evidence->facts))
			judge_pass(judge);
		else if (judge->evidence->whole_node && fact_true(host->bus_listed))
			judge_pass_if_open(judge);
	} else if (host->driver_fault.state == FACT_UNREADABLE) {
		judge_unknown(judge, "cannot ask the NVIDIA driver: %s", host->driver_trouble);
	} else if (fact_is(host->driver_fault, DRIVER_NOT_LOADED)) {
		judge_fail(judge, "driver not loaded")->action = ACTION_CONFIGURE;
	} else if (fact_is(host->driver_fault, DRIVER_MISMATCH)) {
		judge_fail(judge, "driver and library versions differ");
	} else if (fact_is(host->driver_fault, DRIVER_FINDS_NO_GPU)) {
		judge_fail(judge, "driver finds no GPU");
	} else if (fact_measured(host->driver_fault)) {
		judge_fail(judge, "driver cannot start: %s", host->driver_trouble);
	} else if (fact_measured(host->driver_gpus)) {
		judge_pass(judge);
	}
}

/* Gres= also counts MIG instances, partitions, tiles and GPUs of makes that we do not see. */
static struct fact slurm_expectation(const struct evidence *evidence)
{
	if (fact_true(evidence->facts->host.other_accelerators))
		return fact_absent();
	LIST_EACH (gpu, &evidence->facts->gpus)
		if (gpu_is_present(gpu) &&
		    (!fact_is(gpu->health.access, ACCESS_OK) || gpu_may_be_divided(gpu) ||
		     gpu_vendor(gpu)->tiles_may_count))
			return fact_absent();
	return evidence->slurm_gpus;
}

/* The shortfall that no missing GPU of known address accounts for. */
void check_gpu_count(const struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;
	const struct host *host = &evidence->facts->host;
	const struct fact configured = evidence->config->gpu_count;
	const struct fact slurm = slurm_expectation(evidence);
	const long long listed = (long long)evidence->facts->gpus.count;
	const long long known =
		(long long)inventory_count(&evidence->earlier->inventory, DEVICE_GPU);
	long long present = 0;

	if (!evidence->whole_node || !judge_has(judge, host->bus_listed, "the PCI bus"))
		return;
	LIST_EACH (gpu, &evidence->facts->gpus)
		present += gpu_is_present(gpu);
	if (fact_measured(slurm) && listed < slurm.value) {
		judge_fail(judge, "%lld of the %lld GPUs in Slurm's Gres are present", present,
			   (long long)slurm.value);
	} else if (listed < known) {
		judge_fail(judge, "%lld of the %lld GPUs seen before are present", present, known);
	} else if (fact_measured(configured) && listed < configured.value) {
		struct finding *finding =
			judge_fail(judge, "%lld of the %lld GPUs in gpu.count are present", present,
				   (long long)configured.value);

		finding->severity = SEVERITY_DEGRADED;
		finding->action = ACTION_REPAIR;
	} else if (fact_measured(configured) && present > configured.value) {
		judge_warn(judge, "%lld GPUs are present, but gpu.count is %lld", present,
			   (long long)configured.value);
	} else if (host->procfs_listed.state == FACT_UNREADABLE) {
		judge_unknown(judge, "cannot read the driver's list of GPUs");
	} else {
		judge_pass(judge);
	}
}

/* Each of sysfs, procfs and NVML can lose a GPU that the others still list. NVML also omits one
 * whose open has failed for want of memory. */
void check_gpu_listed(const struct judge *judge, const struct gpu *gpu)
{
	if (!gpu_is_present(gpu))
		judge_fail(judge, "gone from the PCI bus")->on_bus = true;
	else if (fact_is(gpu->in_procfs, false) ||
		 (fact_is(gpu->bound, false) && gpu->driver_loaded))
		judge_fail(judge, "on the PCI bus, but not bound to the driver");
	else if (fact_is(gpu->health.access, ACCESS_NOT_LISTED))
		judge_fail(judge, "on the PCI bus, but not listed by NVML")->fleeting = true;
	else if (fact_true(gpu->on_bus) && gpu->health.access.state != FACT_UNREADABLE)
		judge_pass(judge);
}

/* For what no reset in progress would explain. */
static struct finding *fail_for_good(const struct judge *judge, const char *message)
{
	struct finding *finding = judge_fail(judge, "%s", message);

	finding->like_reset = false;
	return finding;
}

static bool has_hung_cuda_test(const struct evidence *evidence, const struct gpu *gpu)
{
	LIST_EACH (stuck, &evidence->earlier->stuck) {
		const char *address = text_after(stuck->name, STUCK_CUDA_TEST);

		if (address && strcmp(address, pci_format(gpu->pci).text) == 0 &&
		    fact_measured(stuck->since_s) &&
		    evidence->facts->host.uptime_s.value - STUCK_TOO_LONG_S >= stuck->since_s.value)
			return true;
	}
	return false;
}

void check_gpu_lost(const struct judge *judge, const struct gpu *gpu)
{
	const struct fact access = gpu->health.access;

	if (!gpu_is_present(gpu))
		return;
	if (fact_is(gpu->answers_on_bus, false))
		judge_fail(judge, "lost, does not answer on the PCI bus")->on_bus = true;
	else if (has_hung_cuda_test(judge->evidence, gpu))
		fail_for_good(judge,
			      "hung, a CUDA test has been stuck in the driver for over a minute");
	else if (access.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot be read: %s", gpu->health.trouble);
	else if (fact_is(access, ACCESS_OK) && !gpu_answers(gpu))
		judge_unknown(judge, "cannot be read: the driver fails every query");
	else if (fact_is(access, ACCESS_LOST))
		fail_for_good(judge, "lost by the driver")->on_bus = true;
	else if (fact_is(access, ACCESS_NO_HANDLE))
		judge_fail(judge, "lost, the driver cannot open it")->on_bus = true;
	else if (fact_is(access, ACCESS_NO_POWER))
		fail_for_good(judge, "has too little power")->action = ACTION_REPAIR;
	else if (fact_is(access, ACCESS_DISABLED))
		judge_fail(judge, "disabled by its driver");
	else if (fact_is(access, ACCESS_ONLY_ERRORS))
		judge_fail(judge, "does not answer, nvidia-smi shows ERR! for every reading");
	else if (fact_is(access, ACCESS_STUCK))
		fail_for_good(judge,
			      "hung, a reader has been stuck in the driver for over a minute");
	else if (fact_measured(access) ||
		 ((!gpu_vendor(gpu)->has_library || judge->evidence->from_file) &&
		  fact_true(gpu->answers_on_bus)))
		judge_pass(judge);
}

void check_gpu_recovery(const struct judge *judge, const struct gpu *gpu)
{
	const struct fact recovery = fact_is(gpu->health.access, ACCESS_NEEDS_RESET)
					     ? fact_of(RECOVERY_RESET)
					     : gpu->health.recovery;

	if (fact_true(gpu->health.resetting)) {
		judge_warn(judge, "is being reset or started by its driver");
		return;
	}
	if (!judge_has(judge, recovery, "the recovery action")) {
		/* An older driver has no recovery action, and refuses calls instead. */
		if (recovery.state == FACT_ABSENT && fact_is(gpu->health.access, ACCESS_OK))
			judge_pass_if_open(judge);
		return;
	}
	switch (recovery.value) {
	case RECOVERY_NONE:
		judge_pass(judge);
		break;
	case RECOVERY_RESET:
	case RECOVERY_DRAIN_AND_RESET:
	case RECOVERY_BUS_RESET:
		judge_fail(judge, "needs a reset, says the driver");
		break;
	case RECOVERY_REBOOT:
	case RECOVERY_SYSTEM_REBOOT:
		judge_fail(judge, "needs a reboot, says the driver")->action = ACTION_REBOOT;
		break;
	case RECOVERY_DRAIN_P2P:
		judge_warn(judge, "waits for its peer-to-peer traffic to end");
		break;
	default:
		judge_warn(judge,
			   "has a recovery action other than a reset or reboot; see nvidia-smi -q");
	}
}
