/* A saved kernel log, as dmesg, journalctl, syslog or /dev/kmsg spell it, or bare messages. */
#pragma once

#include "base/prefilter.h"
#include "parse/kernel_rules.h"

struct kernel_log {
	const struct kernel_rules *rules;
	struct facts *facts;
	bool recognised; /* some line was the kernel's */
	size_t passed_over;

	const struct prefilter *starts; /* of the rules' messages */
	const char *line;               /* that is being read */
	int64_t last_failure_s;         /* since boot */

	/* A message whose later lines are still to come. */
	struct log_message *unfinished;
	int64_t lines_left;
	char joined[1024];
};

/* No rule has this number in the prefilter, so its owner may give it to literals of its own. */
#define KERNEL_PREFILTER_SPARE 63

/* One prefilter serves the logs of any number of hosts. */
void kernel_log_fill_prefilter(struct prefilter *starts, const struct kernel_rules *rules);

void kernel_log_init(struct kernel_log *log, const struct kernel_rules *rules,
		     const struct prefilter *starts, struct facts *facts);

/* Returns whether the line is the kernel's. */
bool kernel_log_line(struct kernel_log *log, char *line);

enum kernel_frame {
	FRAME_NONE,
	FRAME_KERNEL,
	FRAME_SPARE, /* with no message that a rule knows, and perhaps with a spare literal */
};

/* Like kernel_log_line, if the line is in one of the commonest frames, and so is no tool's. */
enum kernel_frame kernel_log_take_framed(struct kernel_log *log, const char *line, size_t length);

/* Judge a message that another log quotes. It does not show that the kernel's was read. */
void kernel_log_judge_quoted(struct kernel_log *log, const char *message);

/* What follows is of another boot. */
void kernel_log_reboot(struct kernel_log *log);

void kernel_log_finish(struct kernel_log *log);
