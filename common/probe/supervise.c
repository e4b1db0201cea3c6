#include "probe/supervise.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/orphans.h"
#include "base/text.h"
#include "report/report.h"

static const int stop_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static volatile sig_atomic_t stopping;
static volatile sig_atomic_t worker; /* 0 in the worker itself */

static void on_stop_signal(int number UNUSED)
{
	const int saved = errno;

	stopping = true;
	if (worker > 0)
		kill(worker, SIGTERM);
	errno = saved;
}

bool told_to_stop(void)
{
	return stopping;
}

static void catch_stop_signals(void)
{
	const struct sigaction action = { .sa_handler = on_stop_signal, .sa_flags = SA_RESTART };
	sigset_t caught;

	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		sigaction(stop_signals[i], &action, NULL);
		sigaddset(&caught, stop_signals[i]);
	}
	sigprocmask(SIG_UNBLOCK, &caught, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}

/* The leader has not been reaped, so the session's id is still ours. */
static void end_session(pid_t session)
{
	DIR *processes = opendir("/proc");
	int64_t pid = 0;

	if (!processes)
		return;
	for (const struct dirent *entry; (entry = readdir(processes));)
		if (text_to_integer(entry->d_name, &pid) && pid > 1 &&
		    getsid((pid_t)pid) == session)
			kill((pid_t)pid, SIGKILL);
	closedir(processes);
}

/* Leaves the worker unreaped, and reaps the orphans that end before it. */
static siginfo_t await_worker(pid_t pid)
{
	siginfo_t end = { 0 };

	while (end.si_pid != pid) {
		if (waitid(P_ALL, 0, &end, WEXITED | WNOWAIT) < 0 && errno != EINTR)
			break;
		if (end.si_pid > 0 && end.si_pid != pid)
			waitpid(end.si_pid, NULL, WNOHANG);
	}
	return end;
}

int supervise(int (*work)(void *context), void (*clean_up)(void *context), void *context)
{
	const pid_t supervisor = getpid();
	/* A site's probe may start a session of its own. */
	struct pids earlier = orphans_adopt();

	catch_stop_signals();
	fflush(NULL);

	const pid_t pid = fork();

	if (pid <= 0)
		LIST_FREE(&earlier);
	if (pid < 0) {
		log_error("cannot start: %s", strerror(errno));
		return EXIT_UNKNOWN;
	}
	if (pid == 0) {
		setsid();
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		if (getppid() != supervisor)
			stopping = true;
		return work(context);
	}
	worker = pid;
	if (stopping)
		kill(pid, SIGTERM);

	const siginfo_t end = await_worker(pid);

	end_session(pid);
	worker = 0;
	waitpid(pid, NULL, 0);
	orphans_end(&earlier);
	if (end.si_code == CLD_EXITED)
		return end.si_status;
	log_error("the test was ended by a signal (%s)", strsignal(end.si_status));
	if (clean_up)
		clean_up(context);
	return EXIT_UNKNOWN;
}

/* Slurm kills the health program's process group, and waits for the end of its output. The pipe
 * keeps the parent from ending before the child has left that group. */
bool detach(void)
{
	int left[2];
	char nothing = 0;

	fflush(NULL);
	if (pipe2(left, O_CLOEXEC) < 0)
		return false;

	const pid_t pid = fork();

	if (pid == 0) {
		const int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);

		setsid();
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(null_fd, fd);
		close(null_fd);
	} else if (pid < 0) {
		log_error("cannot go on in the background: %s", strerror(errno));
	}
	close(left[1]);
	while (pid > 0 && read(left[0], &nothing, 1) < 0 && errno == EINTR)
		continue;
	close(left[0]);
	return pid == 0;
}
