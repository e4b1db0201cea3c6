/* A catalogue entry as a source of text: the program itself on a live node, and its saved output
 * in a snapshot. */
#pragma once

#include "base/text_buffer.h"
#include "catalog/command.h"
#include "read/reader.h"

enum tool_end {
	TOOL_MISSING, /* not installed, or not in the snapshot */
	TOOL_FAILED,  /* see `trouble` */
	TOOL_EXITED,
};

struct script_limit {
	int64_t deadline_s; /* 0 for whatever time the run has left */
	bool alarm;         /* it gets SIGALRM at that deadline, and a moment to say what hung */
	bool timeout_fails;
};

struct tool {
	const json_t *entry;
	char argument[DEVICE_NAME_SIZE];
	bool is_script; /* a site's own, which also runs beside a simulated node */
	struct script_limit limit;

	enum tool_end end;
	int exit_status;
	bool timed_out; /* a script that has had its whole deadline, or is still stuck */
	struct reader_trouble trouble;
	struct text_buffer output;
};

struct tools {
	LIST_OF(struct tool);
};

/* Add a run of the entry `name`, unless the list has it. Returns NULL if there is no such entry. */
struct tool *tools_add(struct tools *tools, const struct source *source, const char *name,
		       const char *argument);

/* Run them side by side. A run that collects a snapshot saves what they print. */
void tools_run(struct tools *tools, const struct source *source, struct deadline deadline);
void tools_free(struct tools *tools);

/* "NAME" or "NAME.ARGUMENT". */
struct file_name tool_name(const struct tool *tool);
