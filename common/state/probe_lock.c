#include "state/probe_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/file.h"
#include "base/proc_stat.h"
#include "base/text.h"
#include "base/trust.h"

#define PROBE_FILE "probe.lock"
#define LOAD_FILE "load.lock"
#define POLL_MS 50
/* A job is waiting. */
#define EVICTION_POLL_MS 5
/* An undrain is two calls to the controller. */
#define UNDRAIN_MS 5000
/* A probe that has lost the race for a node undrains it, and waits for the controller's ping. */
#define EVICTION_MS 5000

struct prober {
	int64_t pid;
	int64_t start_time;
	int64_t job;
};

/* No other user can open the file to hold it. */
static int open_lock(const char *folder, const char *name, int flags)
{
	char path[PATH_MAX + sizeof("/" PROBE_FILE)];

	TEXT_FORMAT(path, "%s/%s", folder, name);
	return open(path, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
}

/* Returns whether the file names a process that is alive. */
static bool read_prober(int fd, struct prober *prober)
{
	int64_t *const numbers[] = { &prober->pid, &prober->start_time, &prober->job };
	char text[80] = "";
	char *rest = pread(fd, text, sizeof(text) - 1, 0) > 0 ? text : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!rest || !text_leading_integer(strsep(&rest, " "), numbers[i]))
			return false;
	return prober->pid > 1 && prober->pid <= INT_MAX && prober->start_time >= 0 &&
	       process_start_time((pid_t)prober->pid) == prober->start_time;
}

static int lock_within(const char *folder, int64_t wait_ms, struct error *err)
{
	const struct deadline deadline = deadline_in(wait_ms);
	struct prober prober;

	if (file_make_folders(folder, err) < 0 || trust_path(folder, err) < 0)
		return -1;

	const int fd = open_lock(folder, PROBE_FILE, O_CREAT);

	if (fd < 0)
		return error_from_errno(err, "cannot open %s/probe.lock", folder);
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK) {
			error_from_errno(err, "cannot lock %s/probe.lock", folder);
		} else if (read_prober(fd, &prober) || !deadline_left(deadline)) {
			error_set(err, "a probe is running");
			err->code = EBUSY;
		} else {
			deadline_sleep_until(deadline_in(POLL_MS));
			continue;
		}
		close(fd);
		return -1;
	}
	return fd;
}

int probe_lock_try(const char *folder, struct error *err)
{
	return lock_within(folder, 0, err);
}

int probe_lock_take(const char *folder, int64_t job, struct error *err)
{
	const int fd = lock_within(folder, UNDRAIN_MS, err);

	if (fd < 0 || dprintf(fd, "%020d %020lld %020lld\n", (int)getpid(),
			      (long long)process_start_time(getpid()), (long long)job) > 0)
		return fd;
	error_from_errno(err, "cannot write %s/probe.lock", folder);
	close(fd);
	return -1;
}

int probe_lock_loads(const char *folder, struct error *err)
{
	const int fd = open_lock(folder, LOAD_FILE, O_CREAT);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
		return fd;
	error_from_errno(err, "cannot lock %s/" LOAD_FILE, folder);
	if (fd >= 0)
		close(fd);
	return -1;
}

static void await_unlock(const char *folder, const char *name, struct deadline deadline)
{
	const int fd = open_lock(folder, name, 0);

	if (fd < 0)
		return;
	while (flock(fd, LOCK_SH | LOCK_NB) < 0 && deadline_left(deadline))
		deadline_sleep_until(deadline_in(EVICTION_POLL_MS));
	close(fd);
}

static bool find_prober(const char *folder, struct prober *prober)
{
	const int fd = folder[0] ? open_lock(folder, PROBE_FILE, 0) : -1;
	struct error ignored;

	if (fd < 0)
		return false;

	const bool found = flock(fd, LOCK_SH | LOCK_NB) < 0 && read_prober(fd, prober) &&
			   trust_path(folder, &ignored) == 0;

	close(fd);
	return found;
}

/* The signal goes first: a probe that gets the loads' lock after we have seen it free then finds
 * the signal, and starts nothing. */
static bool evict(const char *folder, const struct prober *prober, int64_t grace_ms)
{
	const struct deadline undone = deadline_in(EVICTION_MS);

	if (kill((pid_t)prober->pid, SIGTERM) < 0)
		return false;
	await_unlock(folder, LOAD_FILE, deadline_in(grace_ms));
	if (prober->job != PROBE_GIVES_WAY)
		await_unlock(folder, PROBE_FILE, undone);
	return true;
}

bool probe_lock_evict(const char *folder, int64_t job, int64_t grace_ms)
{
	struct prober prober;

	return find_prober(folder, &prober) && prober.job != job &&
	       evict(folder, &prober, grace_ms);
}

bool probe_lock_evict_test(const char *folder, int64_t grace_ms)
{
	struct prober prober;

	return find_prober(folder, &prober) && prober.job == PROBE_GIVES_WAY &&
	       evict(folder, &prober, grace_ms);
}
