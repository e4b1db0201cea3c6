#include "report/reason.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "config/config.h"

#define PREFIX "gpu-nhc:"
#define DEGRADED_MARK " [degraded]"
#define OFFENDER_MARK " [held: repeat offender, "
#define RELAPSE_MARK " [held: back after a reboot]"
#define REBOOT_MARK " [reboot asked"
#define REBOOT_COUNT ", drain "
#define AWAITED_MARK " [until "
#define AWAITED_END " passes]"
#define PROBING_MARK " [probing]"
#define SLURM_APPENDS " : reboot "

struct reason reason_describe(const struct finding *finding)
{
	static const char *const remedies[] = {
		[ACTION_CONFIGURE] = "configure",
		[ACTION_RESET_GPU] = "reset GPU",
		[ACTION_REBOOT] = "reboot",
		[ACTION_REPAIR] = "repair",
	};
	const struct device *device = &finding->device;
	struct reason line = { "" };

	TEXT_APPEND(line.text, "%s%s%s", device->name, device->name[0] ? " " : "",
		    finding->message);
	if (device->pci.known)
		TEXT_APPEND(line.text, " (%s)", pci_format(device->pci).text);
	if (finding->action != ACTION_NONE)
		TEXT_APPEND(line.text, "; %s", remedies[finding->action]);
	return line;
}

struct reason reason_format(const struct finding *lead, size_t others)
{
	struct reason reason = { PREFIX " " };

	TEXT_APPEND(reason.text, "%s", reason_describe(lead).text);
	if (others)
		TEXT_APPEND(reason.text, "; %zu more", others);
	return reason;
}

struct awaited reason_awaiting(const char *check)
{
	const char *probe = text_after(check, PROBE_PREFIX);
	struct awaited awaited = { "" };

	if (strcmp(check, FLEET_CHECK) == 0)
		TEXT_COPY(awaited.text, "fleet sweep");
	else if (probe)
		TEXT_FORMAT(awaited.text, "probe %s", probe);
	return awaited;
}

struct reason reason_for_probe(const char *probe)
{
	struct reason reason;

	TEXT_FORMAT(reason.text, PREFIX " probe %s is running" PROBING_MARK, probe);
	return reason;
}

struct reason reason_mark(const char *reason, struct reason_marks marks)
{
	static const char *const endings[] = { DEGRADED_MARK, OFFENDER_MARK, RELAPSE_MARK,
					       REBOOT_MARK,   AWAITED_MARK,  SLURM_APPENDS };
	struct reason out;

	TEXT_COPY(out.text, reason);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		char *ending = strstr(out.text, endings[i]);

		if (ending)
			*ending = '\0';
	}
	if (marks.awaited.text[0])
		TEXT_APPEND(out.text, AWAITED_MARK "%s" AWAITED_END, marks.awaited.text);
	if (marks.hold == HOLD_REPEAT_OFFENDER)
		TEXT_APPEND(out.text, OFFENDER_MARK "%lld drain%s in %s]",
			    (long long)marks.offences, marks.offences == 1 ? "" : "s",
			    duration_format(marks.window_s).text);
	else if (marks.hold == HOLD_AFTER_REBOOT)
		TEXT_APPEND(out.text, RELAPSE_MARK);
	else if (marks.reboot_asked && marks.offences)
		TEXT_APPEND(out.text, REBOOT_MARK REBOOT_COUNT "%lld]", (long long)marks.offences);
	else if (marks.reboot_asked)
		TEXT_APPEND(out.text, REBOOT_MARK "]");
	if (marks.degraded)
		TEXT_APPEND(out.text, DEGRADED_MARK);
	return out;
}

static int64_t count_after(const char *reason, const char *mark)
{
	const char *found = strstr(reason, mark);
	int64_t count = 0;

	if (!found || !text_leading_integer(found + strlen(mark), &count) || count < 0)
		return 0;
	return count < MOST_OFFENCES ? count : MOST_OFFENCES;
}

struct reason_marks reason_read_marks(const char *reason)
{
	struct reason_marks marks = { .hold = HOLD_NONE };
	const char *awaited = strstr(reason, AWAITED_MARK);
	const char *awaited_end = awaited ? strstr(awaited, AWAITED_END) : NULL;
	const char *probing = strstr(reason, " is running" PROBING_MARK);

	if (!reason_is_ours(reason))
		return marks;
	awaited = awaited_end ? awaited + strlen(AWAITED_MARK) : NULL;
	if (awaited && awaited < awaited_end)
		TEXT_FORMAT(marks.awaited.text, "%.*s", (int)(awaited_end - awaited), awaited);
	/* Words that an admin has added make the drain more than a hold; Slurm's own do not. */
	probing = probing && text_after(reason, PREFIX " probe ") ? strchr(probing, ']') + 1 : NULL;
	marks.probing = probing && (!probing[0] || text_after(probing, SLURM_APPENDS));
	marks.degraded = strstr(reason, DEGRADED_MARK);
	marks.reboot_asked = strstr(reason, REBOOT_MARK);
	marks.offences =
		count_after(reason, marks.reboot_asked ? REBOOT_MARK REBOOT_COUNT : OFFENDER_MARK);
	if (strstr(reason, OFFENDER_MARK))
		marks.hold = HOLD_REPEAT_OFFENDER;
	if (strstr(reason, RELAPSE_MARK))
		marks.hold = HOLD_AFTER_REBOOT;
	return marks;
}

bool reason_is_ours(const char *reason)
{
	return text_after(reason, PREFIX) != NULL;
}

struct device reason_device(const char *reason)
{
	const char *name = text_after(reason, PREFIX " ");
	struct device device = { 0 };

	if (!name)
		return device;
	TEXT_FORMAT(device.name, "%.*s", (int)strcspn(name, " "), name);
	for (const char *at = name; (at = strchr(at, '(')); at++)
		pci_parse_prefix(at + 1, &device.pci);
	return device;
}

bool reason_same_device(const char *a, const char *b)
{
	const struct device in_a = reason_device(a);
	const struct device in_b = reason_device(b);

	return device_same_place(&in_a, &in_b);
}
