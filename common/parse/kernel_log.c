#include "parse/kernel_log.h"

#include <string.h>

#include "base/text.h"
#include "parse/format.h"
#include "parse/kernel_match.h"
#include "parse/kmsg.h"

/* Framing is short; looking no further keeps a huge line cheap. */
#define LONGEST_FRAME 400

/* The marks that only a kernel log has: syslog's tag, and dmesg's stamps in seconds, as a date,
 * in ISO form and with the facility decoded. */
#define KERNEL_FRAME                                            \
	"\\bkernel(?:\\[\\d*\\])?: ?"                           \
	"|\\[ *[<+]? *\\d+\\.\\d{6}[^\\]]{0,24}\\]"             \
	"|\\[[^\\]]{3,24} \\d\\d:\\d\\d:\\d\\d \\d{4}\\]"       \
	"|\\d{4}-\\d\\d-\\d\\dT[\\d:]{8},\\d{6}[-+][\\d:]{4,5}" \
	"|^\\s*kern *:\\w+ *:"

/* What may stand before that mark in a line that is the kernel's for certain: labels, such as
 * grep's, and syslog's date and host. Programs put dates and the word "kernel" in their prose. */
#define HEADING                                                                         \
	"(?!\\W*(?i:error|fatal)\\b)\\s*(?:[^\\s[]*[:|>]\\s+){0,3}"                     \
	"(?:[^\\s[]*[^[\\]]{0,24}\\d\\d:\\d\\d:\\d\\d\\S* +(?:\\S+ +){0,2}|[\\d.]+ +)?" \
	"(?:[^\\s[]+ *)?"

/* dmesg -T, and syslog or journalctl with either form of date. */
#define DATED_FRAME                                       \
	"\\[\\w{3} \\w{3} [ \\d]\\d [\\d:]{8} \\d{4}\\] " \
	"|(?:\\w{3} [ \\d]\\d [\\d:]{8}|\\d{4}-[-+.:\\dTZ]{14,30}) [\\w.-]{1,64} kernel: "

/* What marks a line as some program's: another syslog tag, another facility, or a crash, which
 * quotes its file's name. */
#define FOREIGN_FRAME                                                                            \
	"\\d\\d:\\d\\d:\\d\\d[-+.\\d:Z]* \\S+ (?!kernel\\b|vmunix\\b)[\\w./-]+(?:\\[\\d+\\])?: " \
	"|^\\s*(?:user|daemon|auth\\w*|syslog|local\\d) *:\\w+ *:"                               \
	"|^\\s*<(?:[89]|\\d{2,3})>\\["                                                           \
	"|\\[\\d+\\]:? .* in "

/* What may stand between the frame and the message: more stamps, the host, the level, the calling
 * thread. */
#define LEVEL "(?:emerg|alert|crit|err|warn|warning|notice|info|debug) *:"
#define LEAD_IN "(?:\\s|\\[[^\\]]*\\]|<\\d>|(?:\\S+ )?kernel:|" LEVEL "|\\d{4}-[-+.,:\\dT]+)*"

/* The records of one boot may be a little out of order. */
#define DISORDER_S 5
#define FIRST_MESSAGE "Linux version "

/* The rules past the spare number share the one before it. */
#define RULE_NUMBER(index) \
	((size_t)(index) < KERNEL_PREFILTER_SPARE ? (size_t)(index) : KERNEL_PREFILTER_SPARE - 1)

static struct pattern framed = { .source = KERNEL_FRAME };
static struct pattern foreign = { .source = FOREIGN_FRAME };
static struct pattern lead_in = { .source = LEAD_IN, .anchor = PATTERN_WHOLE };

void kernel_log_fill_prefilter(struct prefilter *starts, const struct kernel_rules *rules)
{
	rules = kernel_rules_in_use(rules);
	for (size_t i = 0; i < rules->count; i++)
		prefilter_add(starts, rules->items[i].starts, RULE_NUMBER(i));
}

void kernel_log_init(struct kernel_log *log, const struct kernel_rules *rules,
		     const struct prefilter *starts, struct facts *facts)
{
	*log = (struct kernel_log){ .rules = kernel_rules_in_use(rules),
				    .starts = starts,
				    .facts = facts };
}

void kernel_log_reboot(struct kernel_log *log)
{
	/* A boot without events need not be told from the next. */
	LIST_EACH (event, &log->facts->events) {
		if (event->verdict.boots & host_boot_bit(&log->facts->host)) {
			log->facts->host.log_reboots++;
			break;
		}
	}
	log->last_failure_s = 0;
}

/* A log that has been through grep shows a reboot only by its clock. */
static void follow_uptime(struct kernel_log *log)
{
	static struct pattern stamp = { "(?|\\[ *(?<seconds>\\d{1,9})\\.\\d{6}[] ]|"
					"^\\d+,\\d+,(?<seconds>\\d{1,9})\\d{6},)" };

	if (!pattern_matches(&stamp, log->line))
		return;

	const int64_t seconds = line_count(pattern_capture(&stamp, "seconds").text).value;

	if (seconds + DISORDER_S < log->last_failure_s)
		kernel_log_reboot(log);
	log->last_failure_s = seconds;
}

/* Whether a kernel message may start after `prefix`. An unknown prefix, such as that of pdsh or
 * grep, is allowed; text of the kernel's own before the message is not. */
static bool frames_message(const char *prefix)
{
	if (pattern_matches(&foreign, prefix))
		return false;
	return !pattern_matches(&framed, prefix) ||
	       pattern_matches(&lead_in, prefix + pattern_match_end(&framed));
}

/* Where the first message that has the form of a rule's starts in `line`, or NULL. */
static const char *find_message(struct kernel_log *log, const char *line, uint64_t candidates)
{
	const char *first = NULL;
	char prefix[LONGEST_FRAME];
	struct log_event ignored;

	LIST_EACH (message, log->rules) {
		const char *at =
			candidates & PREFILTER_BIT(RULE_NUMBER(message - log->rules->items))
				? strstr(line, message->starts)
				: NULL;

		/* A host may be named like a driver. */
		for (; at && at - line < LONGEST_FRAME; at = strstr(at + 1, message->starts)) {
			const char *start = kernel_rules_locate(message, line, at);

			if (start && (!first || start < first) &&
			    (message->lines > 1 || kernel_rules_match(message, start, &ignored)))
				first = start;
		}
	}
	if (!first)
		return NULL;
	TEXT_FORMAT(prefix, "%.*s", (int)(first - line), line);
	if (frames_message(prefix))
		return first;
	log->passed_over++;
	return NULL;
}

enum match { MATCH_NONE, MATCH_IGNORED, MATCH_EVENT };

static enum match match(struct kernel_log *log, struct log_message *message, const char *text)
{
	struct log_event event;

	if (!kernel_rules_match(message, text, &event))
		return MATCH_NONE;
	log->recognised = true;
	if (!event.count)
		return MATCH_IGNORED;
	if (event.verdict.status == STATUS_FAIL)
		follow_uptime(log);
	event.verdict.boots = host_boot_bit(&log->facts->host);
	facts_add_event(log->facts, &event);
	return MATCH_EVENT;
}

/* Returns whether `text` starts in the form of any message. */
static bool judge(struct kernel_log *log, const char *text, uint64_t candidates)
{
	bool any = false;

	for (size_t i = 0; i < log->rules->count; i++) {
		struct log_message *message = &log->rules->items[i];

		if (!(candidates & PREFILTER_BIT(RULE_NUMBER(i))))
			continue;

		const enum match found = match(log, message, text);

		if (found == MATCH_EVENT)
			return true;
		any |= found == MATCH_IGNORED;
		if (message->lines > 1 && text_after(text, message->starts)) {
			log->unfinished = message;
			log->lines_left = message->lines - 1;
			TEXT_COPY(log->joined, text);
			any = true;
		}
	}
	return any;
}

static void continue_unfinished(struct kernel_log *log, const char *line)
{
	TEXT_APPEND(log->joined, "\n%s", line);
	if (match(log, log->unfinished, log->joined) == MATCH_EVENT || --log->lines_left == 0)
		log->unfinished = NULL;
}

static bool has_frame(const char *line)
{
	static struct pattern heading = { HEADING, PATTERN_WHOLE };

	return (pattern_find(&framed, line, strnlen(line, LONGEST_FRAME), 0) &&
		pattern_find(&heading, line, pattern_match_start(&framed), 0)) ||
	       text_after(line, "NVRM: ");
}

static uint64_t candidates_in(const struct kernel_log *log, const char *text, size_t length)
{
	const size_t reach = (size_t)2 * LONGEST_FRAME;

	return prefilter_search(log->starts, text, length < reach ? length : reach);
}

bool kernel_log_line(struct kernel_log *log, char *line)
{
	struct kmsg_record record;
	const char *text = NULL;
	bool of_kernel = true;

	log->line = line = text_trim(line);
	if (!line[0])
		return false;
	if (kmsg_parse_record(line, &record)) {
		text = record.from_kernel ? record.text : NULL;
	} else {
		of_kernel = has_frame(line);
		text = find_message(log, line, candidates_in(log, line, strlen(line)));
	}
	log->recognised |= of_kernel;
	if (of_kernel && strstr(line, FIRST_MESSAGE))
		kernel_log_reboot(log);
	if (log->unfinished)
		continue_unfinished(log, line);
	return (text && judge(log, text, candidates_in(log, text, strlen(text)))) || of_kernel;
}

void kernel_log_judge_quoted(struct kernel_log *log, const char *message)
{
	const bool recognised = log->recognised;

	log->line = message;
	judge(log, message, candidates_in(log, message, strlen(message)));
	log->recognised = recognised;
}

/* What follows "[   12.345678] ", or NULL. A pattern would take as long as all the rest. */
static const char *after_seconds(const char *at)
{
	if (*at++ != '[')
		return NULL;
	while (*at == ' ')
		at++;

	const char *const whole = at;

	while (*at >= '0' && *at <= '9')
		at++;
	if (at == whole || *at++ != '.')
		return NULL;
	for (int digit = 0; digit < 6; digit++, at++)
		if (*at < '0' || *at > '9')
			return NULL;
	return at[0] == ']' && at[1] == ' ' ? at + 2 : NULL;
}

static const char *after_usual_frame(const char *line, size_t length)
{
	static struct pattern dated = { DATED_FRAME, PATTERN_AT_START };
	const char *text = after_seconds(line);

	if (text || !pattern_find(&dated, line, length, 0))
		return text;
	text = line + pattern_match_end(&dated);
	return after_seconds(text) ? after_seconds(text) : text;
}

enum kernel_frame kernel_log_take_framed(struct kernel_log *log, const char *line, size_t length)
{
	const char *text = log->unfinished ? NULL : after_usual_frame(line, length);

	if (!text)
		return FRAME_NONE;
	log->recognised = true;
	log->line = line;
	if (text[0] == 'L' && text_after(text, FIRST_MESSAGE))
		kernel_log_reboot(log);

	const uint64_t found = candidates_in(log, text, length - (size_t)(text - line));
	const uint64_t candidates = found & ~PREFILTER_BIT(KERNEL_PREFILTER_SPARE);

	if (candidates && judge(log, text, candidates))
		return FRAME_KERNEL;
	text = candidates ? find_message(log, line, candidates) : NULL;
	return (text && judge(log, text, candidates)) || found == candidates ? FRAME_KERNEL
									     : FRAME_SPARE;
}

void kernel_log_finish(struct kernel_log *log)
{
	kernel_rules_relate(log->rules, log->facts);
	if (log->recognised)
		log->facts->host.log_next = fact_of(0);
	if (log->recognised && log->passed_over)
		facts_note(log->facts,
			   "%zu lines were ignored, as they only quote a kernel message",
			   log->passed_over);
}

struct lone_log {
	struct kernel_log log;
	struct prefilter starts;
};

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct lone_log *lone = state;

	if (!lone->log.rules) {
		kernel_log_fill_prefilter(&lone->starts, context->kernel_rules);
		kernel_log_init(&lone->log, context->kernel_rules, &lone->starts, context->facts);
	}
	kernel_log_line(&lone->log, line);
	return true;
}

static void finish(struct parse_context *context, void *state)
{
	struct kernel_log *log = &((struct lone_log *)state)->log;

	/* A kernel with nothing to complain of leaves the output empty. */
	context->recognised = log->recognised || !log->rules;
	if (log->rules)
		kernel_log_finish(log);
}

const struct format kernel_log_format = { "kernel-log", sizeof(struct lone_log), NULL, read_line,
					  finish };
