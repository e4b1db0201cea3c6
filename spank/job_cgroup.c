#include "job_cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define SCOPE "slurmstepd.scope/"
#define STEP_FOLDER "/step_"
#define ROOM_BYTES (32LL << 20)

struct hierarchy {
	const char *controller; /* of cgroup v1; empty for v2 */
	char mount[256];
	int outside_fd; /* the cgroup.procs to move to, or -1 */
	bool left;
};

/* Under v1 a step's devices are left too, as they may be fewer than the job's. */
static struct hierarchy hierarchies[] = {
	{ .controller = "", .outside_fd = -1 },
	{ .controller = "memory", .outside_fd = -1 },
	{ .controller = "devices", .outside_fd = -1 },
};
static struct hierarchy *const unified = &hierarchies[0];

/* /proc/self/cgroup. Slurm moves slurmstepd at several points, so it is read anew for each leave;
 * the kernel allocates only for the first read. */
static int membership_fd = -1;
static char membership[4096];
static char own_pid[16];

struct span {
	const char *start;
	int length;
};

static void read_membership(void)
{
	const ssize_t got = pread(membership_fd, membership, sizeof(membership) - 1, 0);

	membership[got > 0 ? got : 0] = '\0';
}

/* The path in the line "ID:CONTROLLERS:PATH"; its start is NULL if there is no such line. */
static struct span cgroup_in(const struct hierarchy *hierarchy)
{
	char controllers[64];

	for (const char *line = membership, *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *names = memchr(line, ':', (size_t)(end - line));
		const char *path = names ? memchr(names + 1, ':', (size_t)(end - names)) : NULL;
		const size_t length = path ? (size_t)(path - names - 1) : sizeof(controllers);

		if (length >= sizeof(controllers))
			continue;
		memcpy(controllers, names + 1, length);
		controllers[length] = '\0';
		if (hierarchy == unified ? length == 0
					 : text_has_word(controllers, ",", hierarchy->controller))
			return (struct span){ path + 1, (int)(end - path - 1) };
	}
	return (struct span){ NULL, 0 };
}

/* What precedes `word` in the path; its start is NULL if the path lacks the word. */
static struct span before(struct span path, const char *word)
{
	const char *found =
		path.start ? memmem(path.start, (size_t)path.length, word, strlen(word)) : NULL;

	return (struct span){ found ? path.start : NULL, found ? (int)(found - path.start) : 0 };
}

static bool find_mount(struct hierarchy *hierarchy)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry;
	char line[1024];
	bool found = false;

	while (mounts && !found && getmntent_r(mounts, &entry, line, sizeof(line)))
		found = hierarchy == unified ? strcmp(entry.mnt_type, "cgroup2") == 0
					     : strcmp(entry.mnt_type, "cgroup") == 0 &&
						       hasmntopt(&entry, hierarchy->controller);
	if (mounts)
		endmntent(mounts);
	return found && TEXT_FORMAT(hierarchy->mount, "%s", entry.mnt_dir);
}

static int open_in(const struct hierarchy *hierarchy, struct span cgroup, const char *file,
		   int flags)
{
	char path[PATH_MAX];

	return TEXT_FORMAT(path, "%s%.*s%s", hierarchy->mount, cgroup.length, cgroup.start, file)
		       ? open(path, flags | O_CLOEXEC)
		       : -1;
}

/* Where slurmstepd itself goes when its step is over. */
static int open_outside(struct hierarchy *hierarchy)
{
	const struct span own = cgroup_in(hierarchy);
	const struct span slice = before(own, SCOPE);

	if (hierarchy == unified)
		return slice.start && find_mount(hierarchy)
			       ? open_in(hierarchy, slice, SCOPE "system/cgroup.procs", O_WRONLY)
			       : -1;
	return own.start && find_mount(hierarchy)
		       ? open_in(hierarchy, (struct span){ "", 0 }, "/cgroup.procs", O_WRONLY)
		       : -1;
}

void job_cgroup_prepare(void)
{
	/* A Slurm that does not run as root makes no cgroups. */
	if (geteuid() != 0)
		return;
	TEXT_FORMAT(own_pid, "%d", (int)getpid());
	membership_fd = open("/proc/self/cgroup", O_RDONLY | O_CLOEXEC);
	/* So that each of its pages is there. */
	memset(membership, '\n', sizeof(membership));
	read_membership();
	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++)
		hierarchies[i].outside_fd = open_outside(&hierarchies[i]);
}

static void close_once(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void job_cgroup_forget(void)
{
	close_once(&membership_fd);
	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++)
		close_once(&hierarchies[i].outside_fd);
}

/* Under SlurmdParameters=contain_spank the caller, "0", is another process on the same memory. */
static bool move_to(int procs_fd)
{
	return write(procs_fd, own_pid, strlen(own_pid)) > 0 && write(procs_fd, "0", 1) > 0;
}

int job_cgroup_leave(struct error *err)
{
	read_membership();
	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++) {
		struct hierarchy *hierarchy = &hierarchies[i];
		const struct span job = before(cgroup_in(hierarchy), STEP_FOLDER);

		if (!before(job, "slurm").start)
			continue;
		if (hierarchy->outside_fd < 0)
			return error_set(err, "no cgroup was found outside the job's");
		hierarchy->left = true;
		if (!move_to(hierarchy->outside_fd))
			return error_from_errno(err, "cannot leave the job's cgroup");
	}
	return 0;
}

static void raise_limit(struct span job, const char *file)
{
	const int fd = open_in(unified, job, file, O_RDWR);
	char text[32] = "";
	int64_t bytes = 0;

	if (fd < 0)
		return;
	if (read(fd, text, sizeof(text) - 1) > 0 && text_leading_integer(text, &bytes) &&
	    bytes < INT64_MAX - ROOM_BYTES)
		dprintf(fd, "%lld", (long long)bytes + ROOM_BYTES);
	close(fd);
}

/* Under v1, slurmstepd has left the job's memory cgroup by the time that this is wanted. */
void job_cgroup_make_room(void)
{
	const struct span job = before(cgroup_in(unified), STEP_FOLDER);

	if (!unified->left)
		return;
	raise_limit(job, "/memory.max");
	raise_limit(job, "/memory.high");
}

int job_cgroup_return(struct error *err)
{
	int rc = 0;

	/* Memory is the last to be entered, as opening a file needs some. */
	for (size_t i = ARRAY_SIZE(hierarchies); i-- > 0;) {
		struct hierarchy *hierarchy = &hierarchies[i];

		if (!hierarchy->left)
			continue;

		int fd = open_in(hierarchy, cgroup_in(hierarchy), "/cgroup.procs", O_WRONLY);

		if (fd < 0 || !move_to(fd))
			rc = error_from_errno(err, "cannot return to the job's cgroup");
		close_once(&fd);
		hierarchy->left = false;
	}
	return rc;
}
