#include "tool.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/proc_stat.h"
#include "base/text.h"
#include "base/trust.h"
#include "cluster/slurm.h"
#include "state/store.h"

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

int tool_find(const struct setup *setup, const char *name, const char *source, char path[PATH_MAX],
	      struct error *err)
{
	struct command command = { .argv = (const char *const[]){ name, NULL },
				   .search_path = setup->probe_path };

	if (command_find(&command, &setup->catalog, err) < 0) {
		TEXT_APPEND(err->text, "; %s", source);
		return -1;
	}
	memcpy(path, command.program, PATH_MAX);
	return trust_path(path, err) < 0 ? -1 : trust_library_folders(&setup->config, err);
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
	const struct slurm_variable slurm = slurm_client_variable(config);
	struct words site = { 0 };

	if (account)
		words_add(&tool->defaults, "HOME=%s", account->pw_dir);
	if (slurm.text[0])
		words_add(&tool->variables, "%s", slurm.text);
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

/* One that has survived SIGKILL keeps every other from starting: here, and by the state later. */
static pid_t stuck_load;

static void remember_stuck_load(pid_t pid, const struct config *config)
{
	struct stuck_reader load = { STUCK_PROBE_LOAD, pid, process_start_time(pid) };

	stuck_load = pid;
	store_add_stuck(config->state_dir, &(struct stuck_readers){ &load, 1, 1 });
}

void tools_run_together(struct tool_run *tools, size_t count, const struct setup *setup,
			int64_t seconds)
{
	struct child *children = must_allocate(calloc(count + 1, sizeof(*children)));
	size_t ready = 0;

	for (struct tool_run *tool = tools; tool < tools + count; tool++) {
		complete_environment(tool, &setup->config);
		tool->command = (struct command){ .entry = tool->entry,
						  .argv = words_vector(&tool->argv),
						  .variables = words_vector(&tool->variables),
						  .on_line = take_line,
						  .context = tool,
						  .input_fd = tool->input_fd,
						  .search_path = setup->probe_path,
						  .before_start = before_start };
		if (stuck_load)
			error_set(&tool->child.why, "an earlier load (pid %d) is still stuck",
				  (int)stuck_load);
		tool->started =
			!stuck_load && command_prepare(&tool->command, &setup->catalog,
						       &children[ready], &tool->child.why) == 0;
		children[ready].leads = tool->leads;
		children[ready].is_launcher = tool->is_launcher;
		ready += tool->started;
	}
	children_run(children, ready, deadline_in(seconds * 1000));
	for (size_t i = 0; i < ready; i++)
		if (children[i].end == CHILD_STUCK && !children[i].is_launcher)
			remember_stuck_load(children[i].pid, &setup->config);
	for (size_t i = count; i-- > 0;)
		if (tools[i].started)
			tools[i].child = children[--ready];
	free(children);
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
