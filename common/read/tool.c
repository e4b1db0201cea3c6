#include "read/tool.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/orphans.h"
#include "base/text.h"
#include "config/data_file.h"

#define SAVED "commands/%s.txt"
#define ALARM_MS 1000

/* What must outlive the start of a tool. */
struct launch {
	struct tool *tool;
	struct arguments arguments;
	struct command command;
	struct child *child;
	bool awaited;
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

static void read_saved(struct tool *tool, const struct source *source)
{
	const struct file_name name = tool_name(tool);
	const json_t *kept = recording_find(source->recording, name.text);
	const int fd = sysroot_open_file(source->root, SAVED, name.text);

	tool->exit_status = (int)json_integer_value(json_object_get(kept, "exit_status"));
	tool->timed_out = json_is_true(json_object_get(kept, "timed_out"));
	if (fd < 0) {
		error_from_errno(&tool->trouble.why, SAVED, name.text);
		tool->end = tool->trouble.why.code == ENOENT ? TOOL_MISSING : TOOL_FAILED;
	} else {
		tool->end = lines_read(fd, name.text, text_buffer_take_line, &tool->output,
				       &tool->trouble.why) < 0
				    ? TOOL_FAILED
				    : TOOL_EXITED;
		close(fd);
	}
	if (reader_recall_trouble(kept, &tool->trouble))
		tool->end =
			json_is_true(json_object_get(kept, "missing")) ? TOOL_MISSING : TOOL_FAILED;
}

static bool is_blocked(struct tool *tool, const struct source *source)
{
	const struct file_name name = tool_name(tool);
	const struct stuck_reader *stuck = state_stuck_reader(source->earlier, name.text);

	if (!stuck || !tool->is_script)
		return reader_is_blocked(source, name.text, &tool->trouble);
	error_set(&tool->trouble.why, "is still stuck from an earlier run (pid %lld)",
		  (long long)stuck->pid);
	tool->timed_out = true;
	return true;
}

static bool prepare(struct launch *launch, const struct source *source, struct child *child)
{
	struct tool *tool = launch->tool;
	struct error *why = &tool->trouble.why;

	launch->command = (struct command){ .entry = data_file_string(tool->entry, "name"),
					    .argv = launch->arguments.argv,
					    .variables = source->tool_variables,
					    .on_line = text_buffer_take_line,
					    .context = &tool->output };
	tool->end = TOOL_FAILED;
	if (is_blocked(tool, source) ||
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
	if (tool->timed_out)
		json_object_set_new(kept, "timed_out", json_true());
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

static struct launch *find_next_due(struct launch *launches, size_t count)
{
	struct launch *next = NULL;

	for (struct launch *launch = launches; launch < launches + count; launch++)
		if (launch->tool->limit.deadline_s && !launch->awaited &&
		    (!next || launch->tool->limit.deadline_s < next->tool->limit.deadline_s))
			next = launch;
	return next;
}

/* Of the scripts that have just been started, those whose deadlines come before `end`. */
static void await_scripts(struct launch *launches, size_t count, struct deadline end)
{
	const struct deadline began = deadline_in(0);

	for (struct launch *launch; (launch = find_next_due(launches, count));) {
		const struct script_limit *limit = &launch->tool->limit;
		const struct deadline due = { began.at_ms + limit->deadline_s * 1000 };

		if (due.at_ms > end.at_ms)
			return;
		launch->awaited = true;
		launch->tool->timed_out = !command_await(launch->child, due);
		if (limit->alarm)
			command_interrupt(launch->child, SIGALRM, deadline_within(end, ALARM_MS));
		else
			children_finish(launch->child, 1, due);
	}
}

static bool was_cut_off(const struct launch *launch)
{
	return launch->tool->timed_out || launch->child->end == CHILD_TIMED_OUT ||
	       launch->child->end == CHILD_STUCK;
}

/* By its process group. If it has left that, only a guess is possible. */
static const struct launch *find_owner(const struct launch *launches, size_t count, pid_t pid)
{
	const struct launch *cut_off = NULL;
	const struct launch *last = NULL;
	size_t scripts = 0;

	for (const struct launch *launch = launches; launch < launches + count; launch++) {
		if (launch->child->pid == getpgid(pid))
			return launch;
		if (!launch->tool->is_script)
			continue;
		scripts++;
		last = launch;
		if (was_cut_off(launch))
			cut_off = launch;
	}
	return cut_off || scripts > 1 ? cut_off : last;
}

/* It is seldom the shell that cannot be killed, but a command of its. Each further run would add
 * another. A script that has ended by itself goes on being run, unless being stuck is a failure:
 * otherwise `unknown` would hide what it reports. */
static void remember_survivors(const struct launch *launches, size_t count,
			       const struct pids *survivors, const struct source *source)
{
	struct reader_trouble ignored;

	LIST_EACH (pid, survivors) {
		const struct launch *owner = find_owner(launches, count, *pid);

		if (owner && owner->tool->is_script && *pid != owner->child->pid &&
		    (was_cut_off(owner) || owner->tool->limit.timeout_fails))
			reader_account_for(source, tool_name(owner->tool).text,
					   &(struct child){ .end = CHILD_STUCK, .pid = *pid },
					   &ignored);
	}
}

static void word_script_trouble(const struct launch *launch, int64_t available_ms)
{
	struct tool *tool = launch->tool;
	const struct file_name name = tool_name(tool);
	const struct time_text whole = duration_format(tool->limit.deadline_s);
	struct error *why = &tool->trouble.why;

	if (tool->timed_out)
		error_set(why, "timed out after %s", whole.text);
	else if (tool->limit.deadline_s && was_cut_off(launch))
		error_set(why,
			  "was stopped after %.1fs of its %s, as the run had no more time; lower "
			  "site.deadline.%s or raise deadline.health",
			  (double)available_ms / 1000, whole.text,
			  text_after(name.text, SCRIPT_PREFIX));
	else
		*why = launch->child->why;
	if (launch->child->end == CHILD_STUCK)
		TEXT_APPEND(why->text, "; it cannot be killed");
}

static void take_ending(const struct launch *launch, const struct source *source,
			int64_t available_ms)
{
	struct tool *tool = launch->tool;

	if (reader_account_for(source, tool_name(tool).text, launch->child, &tool->trouble) &&
	    !tool->timed_out)
		tool->end = TOOL_EXITED;
	else if (tool->is_script)
		word_script_trouble(launch, available_ms);
	tool->exit_status = launch->child->exit_status;
}

static void run_launches(struct launch *launches, struct child *children, size_t count,
			 const struct source *source, struct deadline deadline)
{
	const int64_t available_ms = deadline_left(deadline);
	struct pids earlier = orphans_adopt();

	for (size_t i = 0; i < count; i++)
		child_start(&children[i]);
	await_scripts(launches, count, deadline);
	children_finish(children, count, deadline);

	struct pids survivors = orphans_end_within(&earlier, 0);

	for (size_t i = 0; i < count; i++)
		take_ending(&launches[i], source, available_ms);
	remember_survivors(launches, count, &survivors, source);
	LIST_FREE(&survivors);
}

void tools_run(struct tools *tools, const struct source *source, struct deadline deadline)
{
	struct launch *launches = must_allocate(calloc(tools->count + 1, sizeof(*launches)));
	struct child *children = must_allocate(calloc(tools->count + 1, sizeof(*children)));
	size_t started = 0;

	LIST_EACH (tool, tools) {
		launches[started].tool = tool;
		launches[started].child = &children[started];
		if (may_start(tool, source))
			started += prepare(&launches[started], source, &children[started]);
		else
			read_saved(tool, source);
	}
	if (started)
		run_launches(launches, children, started, source, deadline);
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
