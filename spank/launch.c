#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/trust.h"
#include "worker.h"

/* For a supervisor to report that its worker timed out. */
#define SUPERVISOR_MARGIN_MS 1000

/* The worker stays in the hook's process group, which slurmd kills when the hook returns. */
static pid_t spawn(const struct launch *launch, int out_fd, struct error *err)
{
	const struct plugin_arguments *arguments = &launch->arguments;
	const struct response_text response = response_format(&arguments->response);
	const char *const argv[] = { arguments->worker,
				     launch->hook,
				     "--level",
				     check_level_names[arguments->level],
				     "--on-fault",
				     response.text,
				     arguments->config ? "--config" : NULL,
				     arguments->config,
				     NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid = -1;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, out_fd, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	const int failure = posix_spawn(&pid, launch->arguments.worker, &actions, NULL,
					(char *const *)argv, (char *const *)launch->environment);

	posix_spawn_file_actions_destroy(&actions);
	errno = failure;
	return failure ? error_from_errno(err, "cannot start %s", launch->arguments.worker) : pid;
}

/* Pass the worker's output on, a line at a time, until it ends or the deadline passes. Returns
 * whether it ended. */
static bool relay_output(const struct launch *launch, int fd, struct deadline deadline)
{
	char line[1024];
	char chunk[1024];
	size_t length = 0;
	ssize_t got = 1;

	while (got != 0 && deadline_left(deadline)) {
		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1,
			 deadline_left(deadline)) <= 0)
			continue;
		got = read(fd, chunk, sizeof(chunk));
		for (ssize_t i = 0; i < got; i++) {
			if (chunk[i] != '\n' && length + 1 < sizeof(line))
				line[length++] = chunk[i];
			if (chunk[i] == '\n') {
				line[length] = '\0';
				launch->on_line(line);
				length = 0;
			}
		}
	}
	return got == 0;
}

static int await_exit(pid_t pid, struct deadline deadline, struct error *err)
{
	/* The output ends as the worker exits, so this seldom sleeps twice. */
	struct timespec pause = { .tv_nsec = 50000 };
	int status = 0;
	pid_t ended = 0;

	while ((ended = waitpid(pid, &status, WNOHANG)) == 0 && deadline_left(deadline)) {
		nanosleep(&pause, NULL);
		if (pause.tv_nsec < 10000000)
			pause.tv_nsec *= 2;
	}
	if (ended < 0)
		return error_from_errno(err, "cannot wait for the worker");
	if (ended == 0) {
		kill(pid, SIGKILL);
		return error_set(err, "the worker timed out");
	}
	if (!WIFEXITED(status))
		return error_set(err, "the worker died (%s)", strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status);
}

int launch_worker(const struct launch *launch, struct error *err)
{
	const struct deadline deadline = deadline_in(launch->arguments.timeout_s * 1000);
	int ends[2];

	if (trust_path(launch->arguments.worker, err) < 0)
		return -1;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_from_errno(err, "cannot make a pipe");

	const pid_t pid = spawn(launch, ends[1], err);

	close(ends[1]);
	if (pid > 0)
		relay_output(launch, ends[0], deadline);
	close(ends[0]);

	const int status = pid > 0 ? await_exit(pid, deadline, err) : -1;

	if (status > 0 && status != WORKER_REFUSES_JOB)
		return error_set(err, "the worker exited with %d", status);
	return status;
}

static int supervisor_fd = -1;

static void pass_line_on(const char *line)
{
	dprintf(supervisor_fd, "%s\n", line);
}

/* Until it is an orphan it bears slurmstepd's name, which proctrack/linuxproc spares. */
static _Noreturn void supervise(struct launch launch, pid_t parent, int out_fd)
{
	struct error err;

	while (getppid() == parent)
		nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
	setsid();
	supervisor_fd = out_fd;
	launch.on_line = pass_line_on;
	if (launch_worker(&launch, &err) < 0)
		dprintf(out_fd, "gpu-nhc: the %s hook was NOT COMPLETED: %s\n", launch.hook,
			err.text);
	_exit(0);
}

int launch_detached_worker(const struct launch *launch, struct error *err)
{
	const struct deadline deadline =
		deadline_in(launch->arguments.timeout_s * 1000 + SUPERVISOR_MARGIN_MS);
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_from_errno(err, "cannot make a pipe");

	const pid_t pid = fork();

	if (pid == 0) {
		const pid_t parent = getpid();
		const pid_t supervisor = fork();

		if (supervisor == 0)
			supervise(*launch, parent, ends[1]);
		_exit(supervisor < 0);
	}
	close(ends[1]);

	int rc = 0;

	if (pid < 0 || await_exit(pid, deadline, err) != 0)
		rc = error_set(err, "cannot fork");
	else if (!relay_output(launch, ends[0], deadline))
		rc = error_set(err, "the worker timed out");
	close(ends[0]);
	return rc;
}
