/* The node's own file systems and NVMe drives. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"

static void judge_filesystem(const struct judge *judge, const struct filesystem *filesystem)
{
	char which[MESSAGE_SIZE / 2];

	TEXT_FORMAT(which, "%s on %s", filesystem->type, filesystem->device);
	if (filesystem->disk_gone)
		judge_fail(judge, "has lost its disk, %s", which);
	else if (fact_true(filesystem->shut_down))
		judge_fail(judge, "has shut down, %s", which);
	else if (filesystem->forced_read_only)
		judge_fail(judge, "is read-only after an error, %s", which);
	else if (filesystem->shut_down.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot be asked: %s",
			      judge->evidence->facts->disks.filesystems_trouble);
	else if (fact_true(filesystem->errors))
		judge_warn(judge, "errors since its last fsck: %lld, %s",
			   (long long)filesystem->errors.value, which);
	else
		judge_pass(judge);
}

void check_host_filesystems(const struct judge *judge)
{
	const struct disks *disks = &judge->evidence->facts->disks;
	struct judge part = *judge;

	LIST_EACH (filesystem, &disks->filesystems) {
		part.device = host_device(filesystem->name);
		judge_filesystem(&part, filesystem);
	}
	if (fact_measured(disks->filesystems_listed))
		judge_pass_vanished(judge);
	else if (disks->filesystems_listed.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot list the file systems%s%s",
			      disks->filesystems_trouble[0] ? ": " : "",
			      disks->filesystems_trouble);
}

/* The gravest first. */
static const struct {
	enum nvme_warning bit;
	bool fails;
	const char *text;
} nvme_warnings[] = {
	{ NVME_READ_ONLY, true, "media is read-only" },
	{ NVME_UNRELIABLE, true, "reliability is degraded" },
	{ NVME_SPARE_LOW, false, "spare capacity is low" },
	{ NVME_BACKUP_FAILED, false, "power loss protection has failed" },
	{ NVME_TEMPERATURE, false, "temperature is past its limit" },
};

/* Some drives raise the warning as soon as their rated endurance is used up, and work on for years.
 */
static bool is_only_worn(const struct nvme *nvme)
{
	return nvme->used_percent.value >= 100 &&
	       (nvme->warnings.value & (NVME_UNRELIABLE | NVME_SPARE_LOW | NVME_READ_ONLY)) ==
		       NVME_UNRELIABLE;
}

static void judge_smart_log(const struct judge *judge, const struct nvme *nvme)
{
	const bool worn = is_only_worn(nvme);
	char text[MESSAGE_SIZE] = "";
	bool fails = false;

	if (worn)
		TEXT_FORMAT(text, "has used %lld%% of its rated endurance",
			    (long long)nvme->used_percent.value);
	for (size_t i = 0; i < ARRAY_SIZE(nvme_warnings); i++) {
		if (!(nvme->warnings.value & nvme_warnings[i].bit) ||
		    (worn && nvme_warnings[i].bit == NVME_UNRELIABLE))
			continue;
		fails |= nvme_warnings[i].fails;
		TEXT_APPEND(text, "%s%s", text[0] ? ", " : "", nvme_warnings[i].text);
	}
	if (fails)
		judge_fail(judge, "%s", text);
	else if (text[0])
		judge_warn(judge, "%s", text);
	else
		judge_pass(judge);
}

static void judge_nvme(const struct judge *judge, const struct nvme *nvme)
{
	if (strcmp(nvme->state, "dead") == 0)
		judge_fail(judge, "controller is dead");
	else if (nvme->warnings.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot read the SMART log: %s", nvme->trouble);
	else if (strcmp(nvme->state, "live") == 0)
		judge_smart_log(judge, nvme);
	else if (nvme->state[0])
		checks_doubt_failure(judge_fail(judge, "controller is %s", nvme->state),
				     judge->evidence->earlier, "");
}

/* The kernel removes a controller that has died, so one that is gone does not pass. */
void check_host_nvme(const struct judge *judge)
{
	struct judge part = *judge;

	LIST_EACH (nvme, &judge->evidence->facts->disks.controllers) {
		part.device = nvme_device(nvme);
		judge_nvme(&part, nvme);
	}
}
