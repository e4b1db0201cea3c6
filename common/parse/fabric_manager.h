/* What NVIDIA's fabric manager logs, and what systemd says of its unit. */
#pragma once

#include "parse/kernel_log.h"

/* A line that tells anything holds one of these. NULL-terminated. */
extern const char *const fabric_manager_words[];

/* All zeroes to start with. */
struct fabric_manager_text {
	bool recognised;
	bool in_status;     /* of `systemctl status`, before its "Active:" */
	struct fact active; /* says that line */
	struct fact logged; /* whether it ran at the end of the log */
	bool has_failed;
	bool needless; /* it found no NVSwitch */
};

/* Takes a line with its white space reduced. Returns whether it is the manager's. An NVSwitch's
 * error is judged as its SXid would be in `log`. */
bool fabric_manager_line(struct fabric_manager_text *text, struct kernel_log *log,
			 const char *line);

void fabric_manager_finish(const struct fabric_manager_text *text, struct facts *facts);
