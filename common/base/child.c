#include "base/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/list.h"
#include "base/text.h"

#define KILL_GRACE_MS 250
#define LAUNCHER_GRACE_MS 5000
#define WATCH_MS 100

static bool (*watch)(void);
/* The children that are running. */
static struct child *first;

void children_watch(bool (*keep_going)(void))
{
	watch = keep_going;
}

/* Needs Linux 5.9, and spares a listing of /proc. */
static bool close_ranges(int out_fd UNUSED, const int keep[2] UNUSED)
{
#ifdef SYS_close_range
	const int kept[] = { out_fd, keep[0], keep[1], INT_MAX };

	for (int low = STDERR_FILENO + 1, next = 0; next != INT_MAX;
	     low = next + (next != INT_MAX)) {
		next = INT_MAX;
		for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
			next = kept[i] >= low && kept[i] < next ? kept[i] : next;
		if (next > low && syscall(SYS_close_range, low, next - 1, 0) < 0)
			return false;
	}
	return true;
#else
	return false;
#endif
}

static void close_listed(int out_fd, const int keep[2])
{
	DIR *open_fds = opendir("/proc/self/fd");
	int64_t fd = 0;

	if (!open_fds) {
		for (fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
			if (fd != out_fd && fd != keep[0] && fd != keep[1])
				close((int)fd);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(open_fds));)
		if (text_to_integer(entry->d_name, &fd) && fd > STDERR_FILENO && fd != out_fd &&
		    fd != keep[0] && fd != keep[1] && fd != dirfd(open_fds))
			close((int)fd);
	closedir(open_fds);
}

/* Slurm waits for the end of a hook's output, so a stuck child must not hold it open. */
static void become_child(const struct child *child, int out_fd, pid_t parent)
{
	const int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t none;

	watch = NULL;
	first = NULL;
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (null_fd < 0 || getppid() != parent)
		_exit(EXIT_FAILURE);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null_fd, fd);
	if (!close_ranges(out_fd, child->keep_fds))
		close_listed(out_fd, child->keep_fds);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	child->run(child->context, out_fd);
	_exit(EXIT_SUCCESS);
}

void child_start(struct child *child)
{
	const pid_t parent = getpid();
	int ends[2];

	child->end = CHILD_FAILED;
	child->fd = -1;
	child->lines = (struct lines){ .handle = child->on_line, .context = child->context };
	child->asked = deadline_in(0);
	/* An inherited SIG_IGN would have the kernel discard exit statuses. */
	signal(SIGCHLD, SIG_DFL);
	if ((child->takes_requests ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
				   : pipe2(ends, O_CLOEXEC)) < 0) {
		error_from_errno(&child->why, "could not start");
		return;
	}
	child->pid = fork();
	if (child->pid == 0)
		become_child(child, ends[1], parent);
	if (child->pid < 0) {
		error_from_errno(&child->why, "could not start");
		close(ends[0]);
	} else {
		setpgid(child->pid, child->pid);
		fcntl(ends[0], F_SETFL, O_NONBLOCK);
		child->fd = ends[0];
		child->running = true;
		child->next = first;
		first = child;
	}
	close(ends[1]);
}

void child_tell(struct child *child, const void *request, size_t size)
{
	child->asked = deadline_in(0);
	if (child->fd >= 0)
		send(child->fd, request, size, MSG_NOSIGNAL);
}

void child_hang_up(const struct child *child)
{
	if (child->fd >= 0)
		shutdown(child->fd, SHUT_WR);
}

static void stop_listening(struct child *child)
{
	if (child->fd >= 0)
		close(child->fd);
	child->fd = -1;
	lines_free(&child->lines);
}

static void give_up_on(struct child *child, enum child_end end)
{
	kill(-child->pid, SIGKILL);
	kill(child->pid, SIGKILL);
	child->killed = true;
	child->end = end;
	stop_listening(child);
}

/* Take one read's worth of output. Returns whether there was any. */
static bool receive(struct child *child)
{
	char chunk[16384];
	const ssize_t got = child->fd < 0 ? 0 : read(child->fd, chunk, sizeof(chunk));

	if (got == 0 && child->fd >= 0) {
		close(child->fd);
		child->fd = -1;
	}
	if (got <= 0)
		return false;
	child->received += (size_t)got;

	const int limit_mib =
		child->output_limit_mib ? child->output_limit_mib : CHILD_OUTPUT_LIMIT_MIB;

	if (child->received > (size_t)limit_mib << 20)
		error_set(&child->why, "wrote more than %d MiB", limit_mib);
	else if (lines_feed(&child->lines, chunk, (size_t)got, &child->why) == 0)
		return true;
	give_up_on(child, CHILD_FAILED);
	return false;
}

static void reap_if_ended(struct child *child)
{
	siginfo_t info = { 0 };

	/* WNOWAIT keeps the pid, and so the group's id, ours until the group has been killed. */
	if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || !info.si_pid)
		return;
	kill(-child->pid, SIGKILL);
	while (receive(child))
		continue;
	waitpid(child->pid, NULL, WNOHANG);
	child->running = false;
	if (child->killed) {
		stop_listening(child);
		return;
	}
	if (info.si_code != CLD_EXITED) {
		error_set(&child->why, "crashed (%s)", strsignal(info.si_status));
	} else if (lines_finish(&child->lines, &child->why) == 0) {
		child->end = CHILD_EXITED;
		child->exit_status = info.si_status;
	}
	stop_listening(child);
}

static void forget_ended(void)
{
	for (struct child **link = &first; *link;) {
		if ((*link)->running)
			link = &(*link)->next;
		else
			*link = (*link)->next;
	}
}

/* Take in what has arrived. Returns whether a child may have ended. */
static bool await_news(int signal_fd, struct deadline deadline)
{
	struct {
		LIST_OF(struct pollfd);
	} watched = { 0 };
	struct signalfd_siginfo signal_info;

	*LIST_APPEND(&watched) = (struct pollfd){ .fd = signal_fd, .events = POLLIN };
	for (const struct child *child = first; child; child = child->next)
		*LIST_APPEND(&watched) = (struct pollfd){ .fd = child->fd, .events = POLLIN };
	/* Without a signal descriptor nothing announces an exit, so look often. */
	poll(watched.items, watched.count,
	     signal_fd < 0 ? 1
			   : deadline_left(watch ? deadline_within(deadline, WATCH_MS) : deadline));

	const struct pollfd *next = watched.items + 1;
	const bool signalled = signal_fd < 0 || watched.items[0].revents;

	for (struct child *child = first; child; child = child->next)
		if ((next++)->revents)
			receive(child);
	while (signalled && read(signal_fd, &signal_info, sizeof(signal_info)) > 0)
		continue;
	LIST_FREE(&watched);
	return signalled;
}

static bool attend(bool (*is_done)(void *context), void *context, struct deadline deadline,
		   bool (*keep_going)(void))
{
	bool wanted = true;
	bool is_last = false; /* what has arrived by the deadline still counts */
	sigset_t sigchld;
	sigset_t before;

	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	sigprocmask(SIG_BLOCK, &sigchld, &before);

	const int signal_fd = signalfd(-1, &sigchld, SFD_NONBLOCK | SFD_CLOEXEC);

	for (bool may_have_ended = true;; may_have_ended = await_news(signal_fd, deadline)) {
		for (struct child *child = first; child && may_have_ended; child = child->next)
			reap_if_ended(child);
		forget_ended();
		if (is_done(context) || is_last)
			break;
		is_last = !deadline_left(deadline);
		wanted = !keep_going || keep_going();
		if (!wanted)
			break;
	}
	if (signal_fd >= 0)
		close(signal_fd);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return wanted;
}

bool children_attend(bool (*is_done)(void *context), void *context, struct deadline deadline)
{
	return is_done(context) || attend(is_done, context, deadline, watch);
}

void child_kill(struct child *child)
{
	if (!child->running || child->killed)
		return;
	error_set(&child->why, "gave no answer in %.1f s",
		  (double)(deadline_in(0).at_ms - child->asked.at_ms) / 1000);
	child->end = CHILD_TIMED_OUT;
	child->killed = true;
	if (child->is_launcher)
		kill(child->pid, SIGTERM);
	else
		give_up_on(child, CHILD_TIMED_OUT);
}

static bool killed_have_ended(void *only_launchers)
{
	for (const struct child *child = first; child; child = child->next)
		if (child->killed && (child->is_launcher || !*(const bool *)only_launchers))
			return false;
	return true;
}

void children_reap(void)
{
	int64_t grace_ms = KILL_GRACE_MS;

	if (killed_have_ended(&(bool){ false }))
		return;
	attend(killed_have_ended, &(bool){ true }, deadline_in(LAUNCHER_GRACE_MS), NULL);
	for (struct child *child = first; child; child = child->next) {
		if (child->killed && child->is_launcher)
			give_up_on(child, child->end);
		if (child->killed && child->grace_ms > grace_ms)
			grace_ms = child->grace_ms;
	}
	attend(killed_have_ended, &(bool){ false }, deadline_in(grace_ms), NULL);
	for (struct child *child = first; child; child = child->next) {
		if (child->killed) {
			child->end = CHILD_STUCK;
			child->running = false;
		}
	}
	forget_ended();
}

struct batch {
	const struct child *children;
	size_t count;
};

static bool batch_has_ended(void *context)
{
	const struct batch *batch = context;
	bool any_running = false;

	for (size_t i = 0; i < batch->count; i++) {
		if (batch->children[i].leads && !batch->children[i].running)
			return true;
		any_running |= batch->children[i].running && !batch->children[i].killed;
	}
	return !any_running;
}

void children_finish(struct child *children, size_t count, struct deadline deadline)
{
	children_attend(batch_has_ended, &(struct batch){ children, count }, deadline);
	for (size_t i = 0; i < count; i++)
		child_kill(&children[i]);
	children_reap();
}

void children_run(struct child *children, size_t count, struct deadline deadline)
{
	for (size_t i = 0; i < count; i++)
		child_start(&children[i]);
	children_finish(children, count, deadline);
}
