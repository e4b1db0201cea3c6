#include "parse/wrappers.h"

#include <stdio.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/pattern.h"
#include "base/text.h"
#include "config/data_file.h"
#include "parse/format.h"

#define MOST_NAMES 65536
#define LONGEST_NUMBER 7

/* Drivers, programs and loggers also begin their lines with a word and a colon. */
#define NO_HOST                                                                                    \
	"(?:nvme|nvidia-nvswitch|nvswitch|eth|en[ops]|ib|ibp|bond|br|docker|veth|virbr|mlx|cxi|"   \
	"hfi|hl|card|md|dm-|loop|ata|usb|scsi|i|ext|jbd|ip|ipv|x|python|epoch|step|iter|fold|"     \
	"layer|worker|task|rank|lane|port|vl|[rt]xq?)[-_]?\\d[\\w.-]{0,8}|[\\d.]{1,6}|\\d+\\.\\d+" \
	"|"                                                                                        \
	"kernel|vmunix|dmesg|srun|std(?:out|err)|output|(?i:error|warning|info|debug)"

/* What shows that a word like "master" before it is a host, and no key. */
#define TOOL_OUTPUT                                                                               \
	"\\[ *\\d+\\.\\d{6}\\]|\\[\\w{3} \\w{3} [ \\d]\\d [\\d:]{8} \\d{4}\\]|NVRM: |\\[rank\\d|" \
	"\\w{3} [ \\d]\\d [\\d:]{8} \\S+ \\S+: |GPU \\d+: .*UUID|GPU [[:xdigit:]]{8}:|\\+-{20}|"  \
	"=+NVSMI|(?:\\| )?NVIDIA-SMI |Unable to determine the device|Failed to initialize NVML|"  \
	"No devices were found|CA '|hca_id:|(?:index|gpu_bus_id|pci\\.bus_id), |# nThread| "      \
	"+Fabric$"

/* The frame of syslog or journalctl, with either form of date. */
#define SYSTEM_LOG_FRAME                                                                      \
	"(?:\\S{3,9} [ \\d]\\d [\\d:]{8}(?:\\.\\d+)?|\\d{4}-\\d\\d-\\d\\dT[-+.:\\dZ]{8,24}) " \
	"(?=[\\w.-]{1,64} (?:kernel|[\\w./@-]{1,64}\\[\\d+\\]):)"

/* These run on every line, where the library's calls would take most of the time. */
static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_name_character(char c)
{
	return (c >= 'a' && c <= 'z') || is_digit(c) || (c >= 'A' && c <= 'Z') || c == '-' ||
	       c == '.' || c == '_';
}

static char *after_indent(char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

/* What follows the number at `at`, or NULL if there is none. */
static char *after_number(char *at, int64_t *number)
{
	const char *const start = at;

	for (*number = 0; is_digit(*at) && at - start < LONGEST_NUMBER; at++)
		*number = *number * 10 + (*at - '0');
	return at > start ? at : NULL;
}

static void advance(struct bare_line *line, char *to)
{
	to += *to == ' ';
	line->length -= (size_t)(to - line->text);
	line->text = to;
}

static bool strip_markdown(struct bare_line *line, char *at)
{
	/* An item of a list. */
	if ((at[0] == '-' || at[0] == '*') && at[1] == ' ' && at[2] == '`')
		at += 2;
	if (*at != '>' && *at != '`')
		return false;

	char *rest = at + strspn(at, ">`");

	/* A fence may name a language. */
	if (text_after(at, "```") && !rest[strspn(rest, "abcdefghijklmnopqrstuvwxyz-")])
		rest += strlen(rest);
	advance(line, rest);
	return true;
}

/* "12: " of srun -l. */
static bool strip_task(struct bare_line *line, char *at)
{
	int64_t task = 0;
	char *rest = after_number(at, &task);

	if (!rest || rest[0] != ':' || (rest[1] && rest[1] != ' ') || fact_measured(line->task) ||
	    fact_measured(line->rank))
		return false;
	line->task = fact_of(task);
	advance(line, rest + 1);
	return true;
}

/* "[rank12]:" of PyTorch, "[default4]:" of torchrun --tee, and "[1,12]<stdout>:" of mpirun. */
static bool strip_tag(struct bare_line *line, char *at)
{
	static struct pattern of_mpirun = {
		"\\[[\\w@.-]{1,80},(?<task>\\d{1,7})\\] ?<std(?:out|err)>:", PATTERN_AT_START
	};
	const bool is_rank = at[0] == '[' && at[1] == 'r' && strncmp(at, "[rank", 5) == 0;
	int64_t number = 0;

	if (at[0] != '[')
		return false;
	if (is_rank || (at[1] == 'd' && text_after(at, "[default"))) {
		char *rest = after_number(at + (is_rank ? strlen("[rank") : strlen("[default")),
					  &number);

		if (!rest || rest[0] != ']' || rest[1] != ':')
			return false;
		*(is_rank ? &line->rank : &line->local_rank) = fact_of(number);
		advance(line, rest + 2);
		return true;
	}

	const char *comma = at + 1;

	/* Not through dmesg's stamp. */
	while (is_digit(*comma) ||
	       (!is_digit(at[1]) && (is_name_character(*comma) || *comma == '@')))
		comma++;
	if (*comma != ',' || !pattern_matches(&of_mpirun, at))
		return false;
	line->task = line_count(comma + 1);
	advance(line, at + pattern_match_end(&of_mpirun));
	return true;
}

static bool is_host(struct wrappers *wrappers, const char *name, const char *rest)
{
	static struct pattern no_host = { NO_HOST, PATTERN_WHOLE };
	static struct pattern usual = {
		"(?=.*\\d)[a-z\\d][a-z\\d.-]*(?:\\[\\d+[-,][\\d,-]+\\]\\S*)?", PATTERN_WHOLE
	};
	static struct pattern tool_output = { TOOL_OUTPUT, PATTERN_AT_START };
	const json_t *known = json_object_get(wrappers->names, name);

	/* nccl-tests puts the host there itself. */
	if (json_is_false(known) || (rest[0] == 'T' && text_after(rest, "Test ")))
		return false;
	if (json_is_true(known))
		return true;
	if (!wrappers->names)
		wrappers->names = must_allocate(json_object());

	struct error ignored;
	const bool never = !known && (pattern_matches(&no_host, name) ||
				      hostlist_validate(name, &ignored) < 0);
	/* A counter may be named like a host. */
	const bool found = !never && (pattern_matches(&tool_output, rest) ||
				      (!known && pattern_matches(&usual, name)));

	if (found && !rest[strspn(rest, "0123456789 \t")] && rest[0])
		return false;
	if (known || json_object_size(wrappers->names) < MOST_NAMES)
		json_object_set_new(wrappers->names, name,
				    found || never ? json_boolean(found) : json_null());
	return found;
}

/* "gpu01: " of pdsh and clush, or "gpu[01-04]: " of clush -bL. */
static bool strip_host(struct wrappers *wrappers, struct bare_line *line, char *at)
{
	char *end = at;

	if (line->host || fact_measured(line->task) || fact_measured(line->rank) ||
	    fact_measured(line->local_rank))
		return false;
	while (is_name_character(*end) || (end > at && (*end == '[' || *end == ']' || *end == ',')))
		end++;
	if (end == at || end[0] != ':' || (end[1] && end[1] != ' ') || end - at >= HOST_LIST_SIZE)
		return false;
	memcpy(wrappers->label, at, (size_t)(end - at));
	wrappers->label[end - at] = '\0';
	if (!is_host(wrappers, wrappers->label, end[1] ? end + 2 : ""))
		return false;
	line->host = wrappers->label;
	advance(line, end + 1);
	return true;
}

/* A block's hosts stand between two rules, of 15 dashes in clush and 16 in dshbak. */
static bool follow_blocks(struct wrappers *wrappers, const char *text)
{
	static struct pattern heading = {
		"(?<hosts>(?:[a-z\\d]|[A-Z](?=\\S*\\d))[\\w.,\\[\\]-]*)(?: \\(\\d+\\))?",
		PATTERN_WHOLE
	};
	const size_t dashes = text[0] == '-' ? strspn(text, "-") : 0;
	const bool is_rule = (dashes == 15 || dashes == 16) && !text[dashes];
	const bool closes = is_rule && wrappers->heading[0];
	struct error ignored;

	if (closes)
		TEXT_COPY(wrappers->block, wrappers->heading);
	if (!wrappers->after_rule || !pattern_matches(&heading, text) ||
	    !pattern_group(&heading, "hosts", wrappers->heading, sizeof(wrappers->heading)) ||
	    hostlist_validate(wrappers->heading, &ignored) < 0)
		wrappers->heading[0] = '\0';
	wrappers->after_rule = is_rule && !closes;
	return is_rule || wrappers->heading[0];
}

static void read_system_frame(struct wrappers *wrappers, struct bare_line *line, const char *at)
{
	static struct pattern frame = { SYSTEM_LOG_FRAME, PATTERN_AT_START };
	const size_t length = line->length - (size_t)(at - line->text);

	if (at[0] == '-' && (text_after(at, "-- Boot ") || text_after(at, "-- Reboot "))) {
		line->starts_boot = true;
		advance(line, line->text + line->length);
	}
	if (at[0] == '[' || length < 20 || (at[4] == '-' && at[10] != 'T') ||
	    !memchr(at + 9, ':', 8) || !pattern_find(&frame, at, length, 0))
		return;
	line->in_system_log = true;
	if (line->host)
		return;

	/* A host goes by its short name and its full one in turn, and by none early in a boot. */
	const char *name = at + pattern_match_end(&frame);
	size_t size = 0;

	for (; name[size] != ' ' && (name[size] != '.' || is_digit(name[0])); size++)
		wrappers->label[size] = name[size];
	wrappers->label[size] = '\0';
	if (size && strcmp(wrappers->label, "localhost") != 0)
		line->host = wrappers->label;
}

/* journalctl gives a message that is not plain text as an array of bytes. */
static char *journal_message(const json_t *message)
{
	if (json_is_string(message))
		return must_allocate(strdup(json_string_value(message)));

	char *text = must_allocate(calloc(1, json_array_size(message) + 1));

	for (size_t i = 0; i < json_array_size(message); i++)
		text[i] = (char)json_integer_value(json_array_get(message, i));
	return text;
}

static bool starts_boot(struct wrappers *wrappers, const char *host, json_t *boot)
{
	if (!wrappers->boots)
		wrappers->boots = must_allocate(json_object());

	const json_t *last = json_object_get(wrappers->boots, host);
	const bool differs = last && boot && !json_equal(last, boot);

	if (boot && (last || json_object_size(wrappers->boots) < MOST_NAMES))
		json_object_set(wrappers->boots, host, boot);
	return differs;
}

/* Hands the entry on as journalctl would have printed it. Any program may call itself "kernel", but
 * none can set the transport. */
static int unwrap_entry(struct wrappers *wrappers, const struct bare_line *outer,
			const json_t *entry, struct error *err)
{
	const char *transport = data_file_string(entry, "_TRANSPORT");
	const char *program = data_file_string(entry, "SYSLOG_IDENTIFIER");
	const char *host = outer->host ? outer->host : data_file_string(entry, "_HOSTNAME");
	const bool of_kernel = transport ? strcmp(transport, "kernel") == 0
					 : !program || strcmp(program, "kernel") == 0;
	char *message = journal_message(json_object_get(entry, "MESSAGE"));
	bool new_boot = starts_boot(wrappers, host ? host : "", json_object_get(entry, "_BOOT_ID"));
	char name[HOST_LIST_SIZE];
	int rc = 0;

	TEXT_COPY(name, host && strcmp(host, "localhost") != 0 ? host : "");
	for (char *rest = message, *part; rc == 0 && (part = strsep(&rest, "\n"));
	     new_boot = false) {
		struct bare_line line = { .host = name[0] ? name : NULL,
					  .has_label = outer->has_label,
					  .in_system_log = true,
					  .starts_boot = new_boot };
		char *text = NULL;

		if (asprintf(&text, "Jan  1 00:00:00 host %s: %s",
			     of_kernel ? "kernel" : "program[1]", part) < 0)
			text = NULL;
		line.text = must_allocate(text);
		line.length = line_clean(line.text, strlen(line.text));
		rc = wrappers->handle(wrappers->context, &line, err);
		free(text);
	}
	free(message);
	return rc;
}

/* Of an entry that is cut short or damaged, the line is left with its message. */
static json_t *journal_entry(struct bare_line *line, char *text)
{
	static struct pattern message = { "\"MESSAGE\" ?: ?\"" };

	if (text[0] != '{' || !strchr(text, 'G') || !strstr(text, "\"MESSAGE\"") ||
	    !strstr(text, "\"__"))
		return NULL;

	json_t *entry = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);

	if (json_object_get(entry, "MESSAGE"))
		return entry;
	json_decref(entry);
	if (!entry && pattern_matches(&message, text))
		advance(line, text + pattern_match_end(&message));
	return NULL;
}

int wrappers_line(void *context, char *text, size_t length, struct error *err)
{
	struct wrappers *wrappers = context;
	struct bare_line line = { .text = text, .length = line_clean(text, length) };

	while (line.length &&
	       ((unsigned char)text[line.length - 1] <= ' ' || text[line.length - 1] == '`'))
		text[--line.length] = '\0';

	char *at = after_indent(text);

	/* Most lines of a kernel's log start with a stamp. */
	while (at[0] == '[' ? at[1] != ' ' && strip_tag(&line, at)
			    : strip_task(&line, at) || strip_markdown(&line, at) ||
				      strip_host(wrappers, &line, at))
		at = after_indent(line.text);
	if ((at[0] == '-' || wrappers->after_rule || wrappers->heading[0]) &&
	    follow_blocks(wrappers, at))
		advance(&line, at = line.text + line.length);
	if (!line.host && wrappers->block[0])
		line.host = wrappers->block;
	line.has_label = line.host != NULL;

	json_t *entry = journal_entry(&line, at);

	if (entry) {
		const int rc = unwrap_entry(wrappers, &line, entry, err);

		json_decref(entry);
		return rc;
	}
	read_system_frame(wrappers, &line, after_indent(line.text));
	return wrappers->handle(wrappers->context, &line, err);
}

void wrappers_free(struct wrappers *wrappers)
{
	json_decref(wrappers->names);
	json_decref(wrappers->boots);
	wrappers->names = wrappers->boots = NULL;
}
