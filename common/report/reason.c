#include "report/reason.h"

#include <string.h>

#include "base/duration.h"
#include "base/pattern.h"
#include "base/text.h"
#include "config/config.h"

#define PREFIX "gpu-nhc:"
#define SLURM_WORDS \
	" reboot requested| reboot issued| reboot timed out| Reboot ASAP| Not responding"

static const char *const remedies[] = { "", "configure", "reset GPU", "reboot", "repair", NULL };

/* One mark, as append_marks writes it. */
static struct pattern any_mark = {
	" \\[(?:(?<degraded>degraded)|(?<probing>probing)|until (?<awaited>[a-z ]+) passes"
	"|held: repeat offender, (?<offences>\\d+) drains? in \\w+"
	"|(?<relapse>held: back after a reboot)|(?<reboot>reboot asked)(?:, drain (?<drains>\\d+))?"
	"|job (?<job>\\d{1,10})(?: try (?<try>\\d{1,10}))? of uid (?<uid>\\d{1,10}))\\]",
	PATTERN_AT_START
};

/* What stands before the marks, as reason_format writes it. */
static struct pattern any_fault = {
	PREFIX " (?<text>.*?)(?: \\((?<pci>[[:xdigit:]]+:[[:xdigit:]:.]+)\\))?"
	       "(?:; (?<remedy>configure|reset GPU|reboot|repair))?(?:; \\d+ more)?",
	PATTERN_WHOLE
};

struct reason reason_describe(const struct finding *finding)
{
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

struct awaited reason_awaiting(const char *check)
{
	const char *probe = text_after(check, PROBE_PREFIX);
	struct awaited awaited = { "" };

	if (strcmp(check, FLEET_CHECK) == 0)
		TEXT_COPY(awaited.text, "fleet sweep");
	else if (strcmp(check, NETWORK_SWEEP_CHECK) == 0)
		TEXT_COPY(awaited.text, "a network sweep");
	else if (strcmp(check, SITE_PROBE_CHECK) == 0)
		TEXT_COPY(awaited.text, "probe site");
	else if (probe)
		TEXT_FORMAT(awaited.text, "probe %s", probe);
	return awaited;
}

struct reason reason_for_probe(const char *probe)
{
	struct reason reason;

	TEXT_FORMAT(reason.text, PREFIX " probe %s is running [probing]", probe);
	return reason;
}

static void append_marks(struct reason *out, const struct reason_marks *marks)
{
	const struct job_run *job = &marks->during;

	if (job->id && job->restarts)
		TEXT_APPEND(out->text, " [job %lld try %lld of uid %lld]", (long long)job->id,
			    (long long)job->restarts + 1, (long long)job->uid);
	else if (job->id)
		TEXT_APPEND(out->text, " [job %lld of uid %lld]", (long long)job->id,
			    (long long)job->uid);
	if (marks->awaited.text[0])
		TEXT_APPEND(out->text, " [until %s passes]", marks->awaited.text);
	if (marks->hold == HOLD_REPEAT_OFFENDER)
		TEXT_APPEND(out->text, " [held: repeat offender, %lld drain%s in %s]",
			    (long long)marks->offences, marks->offences == 1 ? "" : "s",
			    duration_format(marks->window_s).text);
	else if (marks->hold == HOLD_AFTER_REBOOT)
		TEXT_APPEND(out->text, " [held: back after a reboot]");
	else if (marks->reboot_asked && marks->offences)
		TEXT_APPEND(out->text, " [reboot asked, drain %lld]", (long long)marks->offences);
	else if (marks->reboot_asked)
		TEXT_APPEND(out->text, " [reboot asked]");
	if (marks->degraded)
		TEXT_APPEND(out->text, " [degraded]");
}

static bool has_group(const char *name)
{
	return pattern_capture(&any_mark, name).text[0];
}

static void take_number(const char *group, int64_t *number)
{
	text_to_integer(pattern_capture(&any_mark, group).text, number);
}

/* After a match of any_mark. */
static void take_mark(struct reason_marks *marks)
{
	int64_t try = 0;

	marks->degraded |= has_group("degraded");
	marks->probing |= has_group("probing");
	marks->reboot_asked |= has_group("reboot");
	if (has_group("awaited"))
		TEXT_COPY(marks->awaited.text, pattern_capture(&any_mark, "awaited").text);
	if (has_group("offences") || has_group("relapse"))
		marks->hold = has_group("relapse") ? HOLD_AFTER_REBOOT : HOLD_REPEAT_OFFENDER;
	take_number(has_group("reboot") ? "drains" : "offences", &marks->offences);
	if (marks->offences > MOST_OFFENCES)
		marks->offences = MOST_OFFENCES;
	take_number("job", &marks->during.id);
	take_number("uid", &marks->during.uid);
	take_number("try", &try);
	if (try)
		marks->during.restarts = try - 1;
}

struct span {
	size_t start;
	size_t end;
};

/* The marks are the last unbroken row of them. Before it, a site's script may have said anything;
 * after it, Slurm or an admin. With no marks the span is empty, and at the end. */
static struct span read_marks(const char *text, struct reason_marks *marks)
{
	const size_t length = strlen(text);
	struct span row = { length, length };

	for (size_t at = length; at-- > 0;) {
		if (!text_after(text + at, " [") || !pattern_find(&any_mark, text, length, at))
			continue;
		if (row.start == row.end)
			row.end = pattern_match_end(&any_mark);
		else if (pattern_match_end(&any_mark) != row.start)
			break;
		take_mark(marks);
		row.start = at;
	}
	return row;
}

struct reason reason_format(const struct finding *lead, size_t others, struct reason_marks marks)
{
	struct reason reason = { PREFIX " " };
	struct reason_marks ignored = { .hold = HOLD_NONE };

	TEXT_APPEND(reason.text, "%s", reason_describe(lead).text);
	if (others)
		TEXT_APPEND(reason.text, "; %zu more", others);

	const struct span lookalikes = read_marks(reason.text, &ignored);

	/* A script's last words must not join the row of marks. */
	if (lookalikes.start < lookalikes.end && !reason.text[lookalikes.end])
		TEXT_APPEND(reason.text, ".");
	append_marks(&reason, &marks);
	return reason;
}

struct reason reason_without_slurms_words(const char *reason)
{
	struct reason out;

	TEXT_COPY(out.text, reason);
	for (char *last; (last = strrchr(out.text, ':')) && last > out.text && last[-1] == ' ' &&
			 text_has_word(SLURM_WORDS, "|", last + 1);)
		last[-1] = '\0';
	return out;
}

struct reason_parts reason_parse(const char *reason)
{
	struct reason_parts parts = { .body = reason_without_slurms_words(reason) };
	char *body = parts.body.text;
	char pci[32];

	if (!reason_is_ours(reason))
		return parts;

	const struct span row = read_marks(body, &parts.marks);

	/* Words that an admin has added make the drain more than a probe's hold. */
	parts.marks.probing &= !body[row.end];
	body[row.start] = '\0';
	if (!pattern_matches(&any_fault, body) ||
	    !pattern_group(&any_fault, "text", parts.fault.text, sizeof(parts.fault.text)))
		return parts;
	TEXT_FORMAT(parts.device.name, "%.*s", (int)strcspn(parts.fault.text, " "),
		    parts.fault.text);
	if (pattern_group(&any_fault, "pci", pci, sizeof(pci)))
		pci_parse(pci, &parts.device.pci);
	parts.remedy =
		(enum action)text_index(remedies, pattern_capture(&any_fault, "remedy").text);
	return parts;
}

struct reason reason_mark(const char *reason, struct reason_marks marks)
{
	struct reason out = reason_parse(reason).body;

	append_marks(&out, &marks);
	return out;
}

struct reason_marks reason_read_marks(const char *reason)
{
	return reason_parse(reason).marks;
}

const char *reason_message(const struct reason_parts *parts)
{
	const char *after_name = parts->fault.text + strlen(parts->device.name);

	return after_name + (*after_name == ' ');
}

bool reason_is_ours(const char *reason)
{
	return text_after(reason, PREFIX) != NULL;
}

bool reason_same_device(const char *a, const char *b)
{
	const struct device in_a = reason_parse(a).device;
	const struct device in_b = reason_parse(b).device;

	return device_same_place(&in_a, &in_b);
}
