#include "model/finding.h"

#include <string.h>

#include "base/text.h"

const char *const status_names[] = { "ok", "warn", "unknown", "fail", NULL };
const char *const action_names[] = { "none", "configure", "reset_gpu", "reboot", "repair", NULL };
const char *const blame_names[] = { "unclear", "application", "hardware", NULL };
const char *const severity_names[] = { "degraded", "broken", NULL };

const struct field finding_fields[] = {
	FIELD(struct finding, check, "check", FIELD_TEXT),
	NAMED_FIELD(struct finding, status, "status", FIELD_ENUM, status_names),
	DEVICE_FIELDS(struct finding, device),
	FIELD(struct finding, message, "message", FIELD_TEXT),
	NAMED_FIELD(struct finding, action, "action", FIELD_ENUM, action_names),
	NAMED_FIELD(struct finding, severity, "severity", FIELD_ENUM, severity_names),
	FIELD(struct finding, raised, "raised", FIELD_BOOL),
	FIELD(struct finding, event, "event", FIELD_BOOL),
	FIELD(struct finding, quiet_s, "quiet_s", FIELD_INTEGER),
	FIELD(struct finding, on_bus, "on_bus", FIELD_BOOL),
	FIELD(struct finding, affects, "affects", FIELD_PCI_SET),
	FIELD(struct finding, during.id, "during_job", FIELD_INTEGER),
	FIELD(struct finding, during.restarts, "during_restarts", FIELD_INTEGER),
	FIELD(struct finding, during.uid, "during_uid", FIELD_INTEGER),
	{ 0 },
};

bool finding_same_subject(const struct finding *a, const struct finding *b)
{
	return strcmp(a->check, b->check) == 0 && device_same_place(&a->device, &b->device);
}

const struct finding *findings_worst_like(const struct findings *findings,
					  const struct finding *like)
{
	const struct finding *worst = NULL;

	LIST_EACH (finding, findings)
		if (finding_same_subject(finding, like) &&
		    (!worst || finding->status > worst->status))
			worst = finding;
	return worst;
}

bool finding_calls_for_reboot(const struct finding *finding)
{
	return finding->action == ACTION_REBOOT || finding->action == ACTION_RESET_GPU;
}

void finding_only_warn(struct finding *finding, const char *why)
{
	if (finding->status <= STATUS_WARN)
		return;
	finding->status = STATUS_WARN;
	finding->action = ACTION_NONE;
	TEXT_APPEND(finding->message, "%s", why);
}

enum status findings_status(const struct findings *findings)
{
	enum status worst = STATUS_OK;

	LIST_EACH (finding, findings)
		if (finding->status > worst)
			worst = finding->status;
	return worst;
}

bool finding_explains(const struct finding *cause, const struct finding *symptom)
{
	return symptom->on_bus && symptom->status == STATUS_FAIL && cause->status == STATUS_FAIL &&
	       strcmp(cause->check, SWITCH_CHECK) == 0 &&
	       pci_set_has(&cause->affects, symptom->device.pci);
}

bool findings_explain(const struct findings *causes, const struct finding *symptom)
{
	LIST_EACH (cause, causes)
		if (finding_explains(cause, symptom))
			return true;
	return false;
}
