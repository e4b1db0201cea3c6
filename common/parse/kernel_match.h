/* Matching the text of a kernel record against the rules. */
#pragma once

#include "parse/kernel_rules.h"

/* Where `message` would begin in `line`, if its `starts` is the one at `at`; else NULL. */
const char *kernel_rules_locate(struct log_message *message, const char *line, const char *at);

/* Judge `text`, which must begin with the message itself: the kernel quotes names that users
 * choose, so a match further in would let them forge a fault. Nor does any such name decide.
 * Returns whether it has the form of `message`; event->count is then 0 if no rule makes anything of
 * it. */
bool kernel_rules_match(struct log_message *message, const char *text, struct log_event *event);

/* Once a log is read: apply the rules that go by what else a device has logged. */
void kernel_rules_relate(const struct kernel_rules *rules, struct facts *facts);
