#include "report/job_words.h"

#include <string.h>

#include "base/text.h"

#define OPENING "[gpu-nhc: "
#define FAULT "hardware fault on "
#define MOVED "try %lld moved from "
#define LONGEST_FAULT 160

static const char *verdict(const struct job_record *record, const struct incident *incident)
{
	const bool perhaps_not_its = record->devices.doubt[0] && incident->finding.device.pci.known;

	if (incident->wedged_runs)
		return "Your program is the likely cause, as your runs on other nodes ended so "
		       "too. "
		       "Your waiting GPU jobs will be held; 'scontrol release JOB' frees one";
	if (incident->doubtful && incident->blame == BLAME_APPLICATION)
		return "A program is the likely cause; tell your admin if it recurs on this GPU "
		       "alone";
	if (incident->doubtful)
		return "Other users have met it on this GPU too, so the hardware may be to blame";
	if (incident->blame == BLAME_APPLICATION)
		return pci_set_has(&record->shared, incident->finding.device.pci)
			       ? "A program is to blame: yours, or another job's that may use this "
				 "GPU"
			       : "Your program is to blame; the GPU is in order";
	if (!incident->lethal)
		return "That is the hardware's doing, but it is unlikely to have ended the task";
	if (perhaps_not_its)
		return "The hardware is to blame, if the job used this device";
	return incident->finding.device.kind == DEVICE_NODE
		       ? "The node's hardware or system is to blame, not you"
		       : "The hardware is to blame, not you";
}

struct note job_words_failure(const struct job_record *record, const struct incident *incident)
{
	struct finding finding = incident->finding;
	struct note line;

	/* The remedy is the admin's business. */
	finding.action = ACTION_NONE;
	TEXT_FORMAT(line.text, "on %s during this job: %s. %s.", record->node,
		    reason_describe(&finding).text, verdict(record, incident));
	return line;
}

struct reason job_words_remark(enum remark_kind kind, int64_t restarts, const char *node,
			       const char *fault)
{
	static const char *const openings[] = {
		[REMARK_FAULT] = FAULT, [REMARK_REFUSED] = "refused by ", [REMARK_HELD] = "held by "
	};
	struct reason remark = { OPENING };

	if (kind == REMARK_MOVED)
		TEXT_APPEND(remark.text, MOVED, (long long)restarts + 1);
	else
		TEXT_APPEND(remark.text, "%s", openings[kind]);
	TEXT_APPEND(remark.text, "%s: %.*s", node, LONGEST_FAULT, fault);
	/* A bracket would end the remark, and a bar a field of sacct's. */
	for (char *at = remark.text + 1; (at = strpbrk(at, "[]|"));)
		*at = ' ';
	TEXT_APPEND(remark.text, "]");
	return remark;
}

const char *job_words_next_remark(const char *comment, struct note *remark)
{
	const char *start = strstr(comment, OPENING);

	if (!start)
		return NULL;
	start += strlen(OPENING);
	TEXT_COPY(remark->text, start);
	remark->text[strcspn(remark->text, "]")] = '\0';
	return start + strcspn(start, "]");
}

bool job_words_moved(const char *comment, int64_t restarts, struct note *line)
{
	struct note remark;
	char wanted[48];

	TEXT_FORMAT(wanted, MOVED, (long long)restarts + 1);
	while ((comment = job_words_next_remark(comment, &remark))) {
		if (text_after(remark.text, wanted)) {
			TEXT_FORMAT(line->text, "an earlier try of this job was moved from %s",
				    text_after(remark.text, wanted));
			return true;
		}
	}
	return false;
}

bool job_words_is_fault(const char *remark)
{
	return text_after(remark, FAULT) != NULL;
}
