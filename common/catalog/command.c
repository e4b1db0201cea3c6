#include "catalog/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/trust.h"

#define EXIT_CANNOT_RUN 127

static bool find_program(struct command *command)
{
	const char *name = command->argv[0];

	if (name[0] == '/')
		return TEXT_FORMAT(command->program, "%s", name) && access(name, X_OK) == 0;
	for (const char *folder = command->search_path; *folder; folder += *folder == ':') {
		const size_t length = strcspn(folder, ":");

		if (TEXT_FORMAT(command->program, "%.*s/%s", (int)length, folder, name) &&
		    access(command->program, X_OK) == 0)
			return true;
		folder += length;
	}
	return false;
}

static void execute(void *context, int out_fd)
{
	const struct command *command = context;
	char path[PATH_MAX + sizeof("PATH=")];
	/* A fixed locale and time zone keep output parseable, and comparable between nodes. */
	const char *const environment[] = { path, "LC_ALL=C", "TZ=UTC0", command->variable, NULL };

	TEXT_FORMAT(path, "PATH=%s", command->search_path);
	dup2(out_fd, STDOUT_FILENO);
	dup2(out_fd, STDERR_FILENO);
	execve(command->program, (char *const *)command->argv, (char *const *)environment);
	dprintf(out_fd, "cannot run %s: %s\n", command->program, strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

static int forward_line(void *context, char *line, size_t length, struct error *err)
{
	const struct command *command = context;

	return command->on_line(command->context, line, length, err);
}

int command_prepare(struct command *command, const struct catalog *catalog, struct child *child,
		    struct error *err)
{
	command->search_path = catalog->search_path;
	if (catalog_allow(catalog, command->entry, command->argv, err) < 0)
		return -1;
	if (!find_program(command)) {
		error_set(err, "%s is not in catalog.path (%s)", command->argv[0],
			  catalog->search_path);
		err->code = ENOENT;
		return -1;
	}
	if (trust_path(command->program, err) < 0)
		return -1;
	*child = (struct child){ .run = execute, .on_line = forward_line, .context = command };
	return 0;
}

int command_run(struct command *command, const struct catalog *catalog, struct deadline deadline,
		struct error *err)
{
	struct child child;

	if (command_prepare(command, catalog, &child, err) < 0)
		return -1;
	if (!deadline_left(deadline))
		return error_set(err, "no time is left to run %s", command->argv[0]);
	children_run(&child, 1, deadline);
	if (child.end != CHILD_EXITED)
		return error_set(err, "%s %s", command->argv[0], child.why.text);
	return child.exit_status;
}
