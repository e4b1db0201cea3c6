#include "read/tool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/orphans.h"
#include "base/text.h"
#include "config/data_file.h"

#define SAVED "commands/%s.txt"

/* What must outlive the start of a tool. */
struct launch {
	struct tool *tool;
	struct arguments arguments;
	struct command command;
};

struct file_name tool_name(const struct tool *tool)
{
	struct file_name name;

	TEXT_FORMAT(name.text, "%s%s%s", data_file_string(tool->entry, "name"),
		    tool->argument[0] ? "." : "", tool->argument);
	for (char *slash = name.text; (slash = strchr(slash, '/'));)
		*slash = '_';
	return name;
}

struct tool *tools_add(struct tools *tools, const struct source *source, const char *name,
		       const char *argument)
{
	const json_t *entry = catalog_find(source->catalog, name);

	LIST_EACH (tool, tools)
		if (tool->entry == entry && strcmp(tool->argument, argument) == 0)
			return tool;
	if (!entry)
		return NULL;

	struct tool *tool = LIST_APPEND(tools);

	tool->entry = entry;
	TEXT_COPY(tool->argument, argument);
	return tool;
}

static int keep_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	struct tool *tool = context;

	return text_buffer_add_line(&tool->output, line)
		       ? 0
		       : error_set(err, "more than %d MiB", TEXT_BUFFER_LIMIT_MIB);
}

static void read_saved(struct tool *tool, const struct source *source)
{
	const struct file_name name = tool_name(tool);
	const json_t *kept = recording_find(source->recording, name.text);
	const int fd = sysroot_open_file(source->root, SAVED, name.text);

	tool->exit_status = (int)json_integer_value(json_object_get(kept, "exit_status"));
	if (fd < 0) {
		error_from_errno(&tool->trouble.why, SAVED, name.text);
		tool->end = tool->trouble.why.code == ENOENT ? TOOL_MISSING : TOOL_FAILED;
	} else {
		tool->end = lines_read(fd, name.text, keep_line, tool, &tool->trouble.why) < 0
				    ? TOOL_FAILED
				    : TOOL_EXITED;
		close(fd);
	}
	if (reader_recall_trouble(kept, &tool->trouble))
		tool->end =
			json_is_true(json_object_get(kept, "missing")) ? TOOL_MISSING : TOOL_FAILED;
}

static bool prepare(struct launch *launch, const struct source *source, struct child *child)
{
	struct tool *tool = launch->tool;
	struct error *why = &tool->trouble.why;

	launch->command = (struct command){ .entry = data_file_string(tool->entry, "name"),
					    .argv = launch->arguments.argv,
					    .variables = source->tool_variables,
					    .on_line = keep_line,
					    .context = tool };
	tool->end = TOOL_FAILED;
	if (reader_is_blocked(source, tool_name(tool).text, &tool->trouble) ||
	    catalog_usual_arguments(tool->entry, tool->argument, &launch->arguments, why) < 0)
		return false;
	if (command_prepare(&launch->command, source->catalog, child, why) == 0)
		return true;
	tool->end = why->code == ENOENT ? TOOL_MISSING : TOOL_FAILED;
	return false;
}

static void save(const struct tool *tool, const struct source *source)
{
	const struct file_name name = tool_name(tool);
	json_t *kept = recording_begin(source->recording, name.text);
	char path[PATH_MAX];

	if (!kept)
		return;
	TEXT_FORMAT(path, SAVED, name.text);
	if (tool->end == TOOL_EXITED || tool->output.length)
		mirror_add(source->root->mirror, path, tool->output.text, tool->output.length);
	json_object_set_new(kept, "exit_status", json_integer(tool->exit_status));
	if (tool->end == TOOL_MISSING)
		json_object_set_new(kept, "missing", json_true());
	if (tool->end != TOOL_EXITED)
		reader_keep_trouble(kept, &tool->trouble);
}

static bool may_start(const struct tool *tool, const struct source *source)
{
	return source->root->live || (tool->is_script && source->config->nvml_library[0] &&
				      !source->recording->replaying);
}

void tools_run(struct tools *tools, const struct source *source, struct deadline deadline)
{
	struct launch *launches = must_allocate(calloc(tools->count + 1, sizeof(*launches)));
	struct child *children = must_allocate(calloc(tools->count + 1, sizeof(*children)));
	size_t started = 0;

	LIST_EACH (tool, tools) {
		launches[started].tool = tool;
		if (may_start(tool, source))
			started += prepare(&launches[started], source, &children[started]);
		else
			read_saved(tool, source);
	}
	if (started) {
		struct pids earlier = orphans_adopt();

		children_run(children, started, deadline);
		orphans_end(&earlier);
	}
	for (size_t i = 0; i < started; i++) {
		struct tool *tool = launches[i].tool;

		if (reader_account_for(source, tool_name(tool).text, &children[i], &tool->trouble))
			tool->end = TOOL_EXITED;
		tool->exit_status = children[i].exit_status;
	}
	LIST_EACH (tool, tools)
		save(tool, source);
	free(launches);
	free(children);
}

void tools_free(struct tools *tools)
{
	LIST_EACH (tool, tools)
		free(tool->output.text);
	LIST_FREE(tools);
}
