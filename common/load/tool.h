/* Running the programs of probes and fleet commands, with the site's path and environment. */
#pragma once

#include "base/words.h"
#include "catalog/command.h"
#include "read/source.h"

struct tool_run {
	const char *entry;
	struct words argv;
	struct words variables; /* these win over probe.environment */
	struct words defaults;  /* and that wins over these */
	line_handler *on_line;  /* may be NULL */
	void *context;
	int input_fd;
	void (*before_start)(const struct tool_run *tool); /* runs in the child; may be NULL */
	bool leads;
	bool is_launcher;

	bool started;
	struct child child; /* how it ended; `why` also says why it did not start */
	char last_line[MESSAGE_SIZE / 2];
	struct command command;
};

/* Look for a program in probe.path and catalog.path. The error says how to get it: `advice`. */
int tool_find(const struct source *source, const char *name, const char *advice,
	      char path[PATH_MAX], struct error *err);

/* Run the tools side by side. */
void tools_run_together(struct tool_run *tools, size_t count, const struct source *source,
			int64_t seconds);

/* Run a site's own probe, by load_run_script. */
void tool_run_script(struct tool_run *tool, const struct source *source, int64_t seconds);

bool tool_succeeded(const struct tool_run *tool);

/* How a tool that did not succeed ended, like "exited with 3: out of memory". */
struct note tool_trouble(const struct tool_run *tool);

void tool_free(struct tool_run *tool);
