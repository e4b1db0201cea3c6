#include "load/tool.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/trust.h"
#include "load/runner.h"

/* As root, a library that another user can replace is as bad as such a program. */
static int trust_library_folders(const struct config *config, struct error *err)
{
	struct words variables = { 0 };
	struct words paths = { 0 };
	int rc = 0;

	words_split(&variables, config->probe.environment, " ");
	LIST_EACH (variable, &variables)
		if (text_after(*variable, "LD_LIBRARY_PATH=") ||
		    text_after(*variable, "LD_PRELOAD=") || text_after(*variable, "PYTHONPATH="))
			words_split(&paths, strchr(*variable, '=') + 1, ":");
	LIST_EACH (path, &paths)
		if (rc == 0 && trust_path(*path, err) < 0)
			rc = error_prefix(err, "probe.environment");
	words_free(&variables);
	words_free(&paths);
	return rc;
}

int tool_find(const struct source *source, const char *name, const char *advice,
	      char path[PATH_MAX], struct error *err)
{
	struct command command = { .argv = (const char *const[]){ name, NULL },
				   .search_path = source->probe_path };

	if (command_find(&command, source->catalog, err) < 0) {
		TEXT_APPEND(err->text, "; %s", advice);
		return -1;
	}
	memcpy(path, command.program, PATH_MAX);
	return trust_path(path, err) < 0 ? -1 : trust_library_folders(source->config, err);
}

static void add_unless_set(struct words *variables, const struct words *more)
{
	LIST_EACH (candidate, more) {
		bool set = false;

		LIST_EACH (variable, variables)
			set |= strncmp(*variable, *candidate, strcspn(*candidate, "=") + 1) == 0;
		if (!set)
			words_add(variables, "%s", *candidate);
	}
}

static void complete_environment(struct tool_run *tool, const struct config *config)
{
	const struct passwd *account = getpwuid(geteuid());
	struct words site = { 0 };

	if (account)
		words_add(&tool->defaults, "HOME=%s", account->pw_dir);
	words_split(&site, config->probe.environment, " ");
	add_unless_set(&tool->variables, &site);
	add_unless_set(&tool->variables, &tool->defaults);
	words_free(&site);
}

static int take_line(void *context, char *line, size_t length, struct error *err)
{
	struct tool_run *tool = context;

	if (line[strspn(line, " \t#-*")])
		TEXT_COPY(tool->last_line, line + strspn(line, " \t"));
	return tool->on_line ? tool->on_line(tool->context, line, length, err) : 0;
}

static void before_start(void *context)
{
	const struct tool_run *tool = context;

	if (tool->before_start)
		tool->before_start(tool);
}

static int prepare(struct tool_run *tool, const struct source *source, struct child *child)
{
	complete_environment(tool, source->config);
	tool->command = (struct command){ .entry = tool->entry,
					  .argv = words_vector(&tool->argv),
					  .variables = words_vector(&tool->variables),
					  .on_line = take_line,
					  .context = tool,
					  .input_fd = tool->input_fd,
					  .search_path = source->probe_path,
					  .before_start = before_start };
	return command_prepare(&tool->command, source->catalog, child, &tool->child.why);
}

void tools_run_together(struct tool_run *tools, size_t count, const struct source *source,
			int64_t seconds)
{
	struct child *children = must_allocate(calloc(count + 1, sizeof(*children)));
	size_t ready = 0;

	for (struct tool_run *tool = tools; tool < tools + count; tool++) {
		tool->started = prepare(tool, source, &children[ready]) == 0;
		children[ready].grace_ms = tool->is_launcher ? 0 : LOAD_GRACE_MS;
		children[ready].leads = tool->leads;
		children[ready].is_launcher = tool->is_launcher;
		ready += tool->started;
	}
	loads_run(source, children, NULL, ready, deadline_in(seconds * 1000));
	for (size_t i = count; i-- > 0;) {
		if (tools[i].started)
			tools[i].child = children[--ready];
		tools[i].started &= tools[i].child.pid > 0;
	}
	free(children);
}

void tool_run_script(struct tool_run *tool, const struct source *source, int64_t seconds)
{
	if (trust_library_folders(source->config, &tool->child.why) == 0 &&
	    prepare(tool, source, &tool->child) == 0)
		load_run_script(source, &tool->child, deadline_in(seconds * 1000));
	tool->started = tool->child.pid > 0;
}

bool tool_succeeded(const struct tool_run *tool)
{
	return tool->child.end == CHILD_EXITED && tool->child.exit_status == 0;
}

struct note tool_trouble(const struct tool_run *tool)
{
	struct note trouble;

	if (!tool->started)
		TEXT_FORMAT(trouble.text, "did not start: %s", tool->child.why.text);
	else if (tool->child.end == CHILD_STUCK)
		TEXT_FORMAT(trouble.text, "hung, and cannot be killed");
	else if (tool->child.end != CHILD_EXITED)
		TEXT_FORMAT(trouble.text, "%s", tool->child.why.text);
	else
		TEXT_FORMAT(trouble.text, "exited with %d: %s", tool->child.exit_status,
			    tool->last_line);
	return trouble;
}

void tool_free(struct tool_run *tool)
{
	words_free(&tool->argv);
	words_free(&tool->variables);
	words_free(&tool->defaults);
}
