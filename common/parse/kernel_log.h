/* A saved kernel log, as dmesg, journalctl, syslog or /dev/kmsg spell it, or bare messages. */
#pragma once

#include "base/sieve.h"
#include "parse/kernel_rules.h"

struct kernel_log {
	const struct kernel_rules *rules;
	struct facts *facts;
	bool recognised; /* some line was the kernel's */
	size_t passed_over;

	struct sieve starts; /* of the rules' messages */
	struct pattern framed;
	struct pattern foreign;
	struct pattern lead_in;

	/* A message whose later lines are still to come. */
	struct log_message *unfinished;
	int64_t lines_left;
	char joined[1024];
};

void kernel_log_init(struct kernel_log *log, const struct kernel_rules *rules, struct facts *facts);
void kernel_log_line(struct kernel_log *log, char *line);

/* Like kernel_log_line, if the line is in one of the commonest frames, and so is no tool's. */
bool kernel_log_take_framed(struct kernel_log *log, const char *line, size_t length);
void kernel_log_finish(struct kernel_log *log);
