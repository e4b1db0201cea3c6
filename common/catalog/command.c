#include "catalog/command.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/trust.h"
#include "base/words.h"
#include "config/slurm_files.h"

#define SLURM_CLIENTS "sacct sacctmgr salloc scancel scontrol sinfo squeue srun"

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

static bool become(uid_t user)
{
	const struct passwd *account = getpwuid(user);

	return account && setgroups(0, NULL) == 0 && setgid(account->pw_gid) == 0 &&
	       setuid(user) == 0;
}

static void execute(void *context, int out_fd)
{
	const struct command *command = context;
	struct words environment = { 0 };

	words_add(&environment, "PATH=%s", command->search_path);
	/* A fixed locale and time zone keep output parseable, and comparable between nodes. */
	words_split(&environment, "LC_ALL=C TZ=UTC0", " ");
	for (const char *const *variable = command->variables; variable && *variable; variable++)
		words_add(&environment, "%s", *variable);
	if (command->before_start)
		command->before_start(command->context);
	if (command->input_fd)
		dup2(command->input_fd, STDIN_FILENO);
	dup2(command->output_fd ? command->output_fd : out_fd, STDOUT_FILENO);
	dup2(out_fd, STDERR_FILENO);
	/* Python imports from the working directory, which may be anyone's. */
	if (chdir(command->folder ? command->folder : "/") == 0 &&
	    (!command->run_as || become(command->run_as)))
		execve(command->program, (char *const *)command->argv, environment.items);
	dprintf(out_fd, "cannot run %s: %s\n", command->program, strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

static int forward_line(void *context, char *line, size_t length, struct error *err)
{
	const struct command *command = context;

	return command->on_line(command->context, line, length, err);
}

/* SlurmUser can make slurmd run anything as root, so gains nothing by replacing a client. */
static int trust_program(const struct command *command, const struct catalog *catalog,
			 struct error *err)
{
	if (trust_path(command->program, err) == 0)
		return 0;
	if (!catalog->slurm_conf || !text_has_word(SLURM_CLIENTS, " ", command->argv[0]))
		return -1;
	return trust_path_of_user(command->program, slurm_file_user(catalog->slurm_conf), err);
}

static int trust_programs(struct command *command, const struct catalog *catalog, struct error *err)
{
	const json_t *entry = catalog_find(catalog, command->entry);

	/* Debian's lldpctl belongs to its daemon's user, so it is run as that user and not as root.
	 */
	if (json_is_true(json_object_get(entry, "as_owner")))
		return trust_setuid_program(command->program, &command->run_as, err);
	if (trust_program(command, catalog, err) < 0)
		return -1;
	if (catalog_tier(entry) != TIER_PROBE && !json_is_true(json_object_get(entry, "launcher")))
		return 0;
	/* A launcher runs the program that an argument names. */
	for (const char *const *argument = command->argv + 1; *argument; argument++)
		if (**argument == '/' && trust_path(*argument, err) < 0)
			return -1;
	return 0;
}

int command_find(struct command *command, const struct catalog *catalog, struct error *err)
{
	const bool own_path = command->search_path && command->search_path != catalog->search_path;

	if (!own_path)
		command->search_path = catalog->search_path;
	if (find_program(command))
		return 0;
	if (command->argv[0][0] == '/')
		error_from_errno(err, "cannot run %s", command->argv[0]);
	else if (own_path)
		error_set(err, "%s is in neither probe.path nor catalog.path", command->argv[0]);
	else
		error_set(err, "%s is not in catalog.path (%s)", command->argv[0],
			  catalog->search_path);
	err->code = ENOENT;
	return -1;
}

int command_prepare(struct command *command, const struct catalog *catalog, struct child *child,
		    struct error *err)
{
	if (catalog_allow(catalog, command->entry, command->argv, err) < 0 ||
	    command_find(command, catalog, err) < 0)
		return -1;
	if (trust_programs(command, catalog, err) < 0)
		return -1;
	*child = (struct child){ .run = execute,
				 .on_line = forward_line,
				 .context = command,
				 .keep_fds = { command->input_fd, command->output_fd } };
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
	child.output_limit_mib = command->output_limit_mib;
	children_run(&child, 1, deadline);
	if (child.end != CHILD_EXITED)
		return error_set(err, "%s %s", command->argv[0], child.why.text);
	return child.exit_status;
}

static bool has_ended(void *context)
{
	const struct child *child = context;

	return !child->running || child->killed;
}

bool command_await(struct child *child, struct deadline deadline)
{
	children_attend(has_ended, child, deadline);
	return has_ended(child);
}

void command_interrupt(struct child *child, int signal, struct deadline deadline)
{
	if (!has_ended(child))
		kill(-child->pid, signal);
	children_finish(child, 1, deadline);
}
