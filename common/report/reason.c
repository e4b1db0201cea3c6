#include "report/reason.h"

#include <string.h>

#include "base/text.h"

#define PREFIX "gpu-nhc:"
#define DEGRADED_MARK " [degraded]"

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
	if (lead->severity == SEVERITY_DEGRADED)
		TEXT_APPEND(reason.text, DEGRADED_MARK);
	return reason;
}

bool reason_is_ours(const char *reason)
{
	return text_after(reason, PREFIX) != NULL;
}

bool reason_is_degraded(const char *reason)
{
	return reason_is_ours(reason) && strstr(reason, DEGRADED_MARK);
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
