#include "parse/kernel_user_text.h"

#include <string.h>

#include "base/macros.h"
#include "base/pattern.h"
#include "base/prefilter.h"

/* Up to 15 bytes of any kind. /dev/kmsg and dmesg write some of them as "\x0a". */
#define PROCESS "(?>\\\\x[[:xdigit:]]{2}|(?s:.)){0,15}"
/* The same or more, and quicker to rule out. No message of the kernel's own has "\x" so early. */
#define LEADING_PROCESS "(?s:.{0,15}|[^\\\\]{0,14}+\\\\x.{0,58})"
#define INTERFACE "(?:\\\\x[[:xdigit:]]{2}|[^\\s/:]){1,15}"
/* A file's name can hold anything that would end it. */
#define TO_THE_END "(?s:.*)"

// clang-format off
static struct pattern starts_with_user_text = {
	LEADING_PROCESS "(?=[\\[(/: ])(?:"
		"\\[\\d+\\][: ]"               /* segfault, bad frame, unhandled signal */
		"| ?\\((?:pid )?\\d+\\)[: ]"   /* drop_caches, greatest stack depth, deprecations */
		"|/\\d+: "                     /* fatal signal, RLIMIT_SIGPENDING */
		"| invoked oom-killer"
		"| uses obsolete "
		"|: (?:page allocation|vmalloc|Corrupted page table|attempt to access beyond end)"
		"| +[A-Z] +(?:running task +)?\\d+ +\\d+ +\\d+ 0x" /* a task's line, before 5.9 */
	")"
	"|[^\\s/:]{1,60}+(?: \\(un\\w+\\))?: "
		"(?:renamed from |(?:entered|left) \\w+ mode|port \\d+\\(|\\(slave |Port device )",
	PATTERN_AT_START
};

#define AFTER(opening, field) { opening, { field, PATTERN_AT_START } }
#define QUOTED "[^\"]*"
#define IN_A_LIST PROCESS "(?=[:,) ]|$)"

/* Each field is what its pattern matches right after the opening. */
static struct user_field {
	const char *opening;
	struct pattern field;
} user_fields[] = {
	AFTER(", name=", PROCESS "(?=, )"), /* of an Xid */
	AFTER("name=\"", QUOTED),
	AFTER("comm=\"", QUOTED),
	AFTER("path=\"", QUOTED),
	AFTER("exe=\"", QUOTED),
	AFTER("comm=", IN_A_LIST),
	AFTER("comm ", IN_A_LIST),
	AFTER("omm: ", IN_A_LIST),
	AFTER("task ", PROCESS "(?=:\\d+ blocked)"),
	AFTER("task:", PROCESS "(?= +state:)"),
	AFTER("task=", PROCESS "(?=,pid=)"),
	AFTER("rocess ", "\\d+ \\(\\K" PROCESS "(?=\\))"), /* of the OOM killer */
	AFTER("rocess ", "`?\\K" PROCESS "(?='[ .]| +\\(?pid|  pte:|  pfn:)"),
	AFTER("thread ", PROCESS "(?= pid)"),
	AFTER("stuck for ", "\\d+s! \\[\\K" PROCESS "(?=:\\d+\\])"),
	AFTER("traps: ", TO_THE_END),
	AFTER("process '", TO_THE_END),
	AFTER("File: ", TO_THE_END),
	AFTER("file:", TO_THE_END),
	AFTER("for file ", TO_THE_END),
	AFTER("device ", INTERFACE "(?= (?:entered|left) )"),
	AFTER("waiting for ", INTERFACE "(?= to become free)"),
	AFTER("ADDRCONF(", "\\w+\\): \\K" INTERFACE),
};
// clang-format on

static struct pattern loop_device = { "\\bloop\\d" };

static uint64_t find_openings(const char *text, size_t length)
{
	static struct prefilter openings;
	static bool filled;

	for (size_t i = 0; !filled && i < ARRAY_SIZE(user_fields); i++)
		prefilter_add(&openings, user_fields[i].opening, i);
	filled = true;
	return prefilter_search(&openings, text, length);
}

static void mask(struct user_field *row, const char *text, size_t length, char *masked)
{
	for (const char *at = text; (at = strstr(at, row->opening));) {
		at += strlen(row->opening);
		if (at < text + length &&
		    pattern_find(&row->field, text, length, (size_t)(at - text)))
			memset(masked + pattern_match_start(&row->field), '?',
			       pattern_match_end(&row->field) - pattern_match_start(&row->field));
	}
}

bool kernel_may_have_user_text(const char *text, size_t length)
{
	return find_openings(text, length) != 0;
}

void kernel_mask_user_text(const char *text, char masked[KERNEL_MESSAGE_SIZE])
{
	const size_t length = strnlen(text, KERNEL_MESSAGE_SIZE - 1);

	memcpy(masked, text, length);
	masked[length] = '\0';

	const uint64_t openings = find_openings(text, length);

	for (size_t i = 0; i < ARRAY_SIZE(user_fields); i++)
		if (openings & PREFILTER_BIT(i))
			mask(&user_fields[i], text, length, masked);
}

bool kernel_message_is_users(const char *text)
{
	char masked[KERNEL_MESSAGE_SIZE];

	if (pattern_matches(&starts_with_user_text, text))
		return true;
	if (!strstr(text, "loop"))
		return false;
	kernel_mask_user_text(text, masked);
	return pattern_matches(&loop_device, masked);
}
