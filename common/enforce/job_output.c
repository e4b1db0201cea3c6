#include "enforce/job_output.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/macros.h"

/* A home directory may have to be mounted first, or may hang. */
#define WRITE_MS 3000

struct delivery {
	const char *path;
	uid_t uid;
	const char *line;
};

static bool become(uid_t uid)
{
	if (uid == geteuid())
		return true;

	const struct passwd *account = getpwuid(uid);

	if (!account) {
		errno = ESRCH;
		return false;
	}

	const gid_t gid = account->pw_gid;

	return initgroups(account->pw_name, gid) == 0 && setgid(gid) == 0 && setuid(uid) == 0;
}

/* Exits with an errno. */
static void deliver(void *context, int out_fd UNUSED)
{
	const struct delivery *delivery = context;
	struct stat status;

	/* /proc/self/cwd would lead into slurmd's folder. */
	if (chdir("/") < 0 || !become(delivery->uid))
		_exit(errno);

	/* The job's umask is not known. */
	const int fd =
		open(delivery->path,
		     O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);

	if (fd < 0 || fstat(fd, &status) < 0)
		_exit(errno);
	if (S_ISREG(status.st_mode) && (dprintf(fd, "%s\n", delivery->line) < 0 || close(fd) < 0))
		_exit(errno);
}

static int ignore_line(void *context UNUSED, char *line UNUSED, size_t length UNUSED,
		       struct error *err UNUSED)
{
	return 0;
}

int job_output_append(const char *path, int64_t uid, const char *line, struct error *err)
{
	struct delivery delivery = { path, (uid_t)uid, line };
	struct child child = { .run = deliver, .on_line = ignore_line, .context = &delivery };

	children_run(&child, 1, deadline_in(WRITE_MS));
	if (child.end != CHILD_EXITED)
		return error_set(err, "the writer %s", child.why.text);
	return child.exit_status ? error_set(err, "%s", strerror(child.exit_status)) : 0;
}
