#include "read/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/proc_stat.h"
#include "base/text.h"
#include "state/job_store.h"

#define PF_EXITING 0x4
#define STEPD_SCOPE "slurmstepd.scope/"
#define SLUID_LENGTH 14

struct thread {
	char state;
	bool exiting;
	bool kill_pending;
	int64_t uid;
	int64_t tracer;
	int64_t start_ticks;
	char name[16];
};

static bool read_file(pid_t pid, pid_t thread, const char *name, char *text, size_t size)
{
	char path[64];

	TEXT_FORMAT(path, "/proc/%d/task/%d/%s", (int)pid, (int)thread, name);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t got = fd < 0 ? -1 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	text[got > 0 ? got : 0] = '\0';
	return got > 0;
}

/* The kernel escapes a newline in the name, so no line of the status can be forged. */
static uint64_t status_field(const char *status, const char *key, int base)
{
	const char *line = strstr(status, key);

	return line ? strtoull(line + strlen(key), NULL, base) : 0;
}

static bool read_thread(pid_t pid, pid_t id, struct thread *thread)
{
	char text[16384];

	if (!read_file(pid, id, "stat", text, sizeof(text)))
		return false;

	/* The name may hold anything, so it ends at the last parenthesis. */
	const char *name = strchr(text, '(');
	char *end = strrchr(text, ')');

	if (!name || !end || !end[1])
		return false;
	*end = '\0';
	*thread = (struct thread){ .state = end[2],
				   .exiting = process_stat_field(end + 1, STAT_FLAGS) & PF_EXITING,
				   .start_ticks = process_stat_field(end + 1, STAT_START_TIME) };
	TEXT_COPY(thread->name, name + 1);
	if (!read_file(pid, id, "status", text, sizeof(text)))
		return false;
	thread->uid = (int64_t)status_field(text, "\nUid:", 10);
	thread->tracer = (int64_t)status_field(text, "\nTracerPid:", 10);
	thread->kill_pending =
		(status_field(text, "\nSigPnd:", 16) | status_field(text, "\nShdPnd:", 16)) >>
			(SIGKILL - 1) &
		1;
	return true;
}

/* Any user can keep a killed process from ending, by tracing it. */
static bool is_held_by_user(const struct thread *thread)
{
	const pid_t id = (pid_t)thread->tracer;
	struct thread tracer;

	return id && (!read_thread(id, id, &tracer) || tracer.uid != 0);
}

static enum process_fate fate_of(const struct thread *thread)
{
	if (!thread->exiting && !thread->kill_pending)
		return PROCESS_LIVES;
	return (thread->exiting && thread->state == 'R') || is_held_by_user(thread)
		       ? PROCESS_EXITING
		       : PROCESS_STUCK;
}

bool process_read(pid_t pid, struct process *process)
{
	char path[64];
	struct thread thread;
	int64_t id = 0;

	TEXT_FORMAT(path, "/proc/%d/task", (int)pid);

	DIR *threads = read_thread(pid, pid, &thread) ? opendir(path) : NULL;

	if (!threads)
		return false;
	*process = (struct process){ .pid = pid,
				     .uid = thread.uid,
				     .start_ticks = thread.start_ticks,
				     .fate = PROCESS_STUCK };
	TEXT_COPY(process->name, thread.name);
	/* A process is as alive as its liveliest thread. */
	for (const struct dirent *entry;
	     process->fate != PROCESS_LIVES && (entry = readdir(threads));) {
		if (!text_to_integer(entry->d_name, &id) || !read_thread(pid, (pid_t)id, &thread) ||
		    strchr("ZX", thread.state))
			continue;

		const enum process_fate fate = fate_of(&thread);

		process->thread = (pid_t)id;
		process->in_driver = thread.state == 'D';
		if (fate < process->fate)
			process->fate = fate;
	}
	closedir(threads);
	return process->thread != 0;
}

static struct fact job_in_environment(const struct process *process)
{
	struct fact job = fact_absent();
	char path[64];
	char *variable = NULL;
	size_t size = 0;
	int64_t id = 0;

	TEXT_FORMAT(path, "/proc/%d/task/%d/environ", (int)process->pid, (int)process->thread);

	FILE *file = fopen(path, "re");

	if (!file)
		return job;
	while (!fact_measured(job) && getdelim(&variable, &size, '\0', file) > 0) {
		const char *value = text_after(variable, "SLURM_JOB_ID=");

		if (value && text_to_integer(value, &id))
			job = fact_of(id);
	}
	free(variable);
	fclose(file);
	return job;
}

/* As in "slurmstepd.scope/s5K1KKYAYG5D00/step_0". */
static struct fact job_of_sluid(const char *cgroups, const char *state_dir)
{
	const char *scope = strstr(cgroups, STEPD_SCOPE);
	const char *name = scope ? scope + strlen(STEPD_SCOPE) : "";
	char sluid[SLUID_LENGTH + 1];

	if (name[0] != 's' || strcspn(name, "/\n") != SLUID_LENGTH)
		return fact_absent();
	TEXT_COPY(sluid, name);
	return job_store_find_sluid(state_dir, sluid);
}

struct fact process_claimed_job(const struct process *process, const char *state_dir)
{
	char text[8192];
	int64_t id = 0;

	read_file(process->pid, process->thread, "cgroup", text, sizeof(text));

	const struct fact by_sluid = job_of_sluid(text, state_dir);
	const char *slurm = strstr(text, "slurm");
	const char *job = slurm ? strstr(slurm, "/job_") : NULL;

	if (fact_measured(by_sluid))
		return by_sluid;
	if (job && text_leading_integer(job + strlen("/job_"), &id))
		return fact_of(id);
	return process->in_driver ? fact_absent() : job_in_environment(process);
}

bool process_has_open(const struct process *process, const char *globs)
{
	char path[PATH_MAX];
	bool found = false;

	TEXT_FORMAT(path, "/proc/%d/task/%d/fd", (int)process->pid, (int)process->thread);

	DIR *files = opendir(path);

	if (!files)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(files));) {
		const ssize_t length =
			readlinkat(dirfd(files), entry->d_name, path, sizeof(path) - 1);

		path[length > 0 ? length : 0] = '\0';
		found = text_matches_glob(globs, path);
	}
	closedir(files);
	return found;
}

void process_each(void (*visit)(void *context, const struct process *process), void *context)
{
	DIR *all = opendir("/proc");
	struct process process;
	int64_t pid = 0;

	if (!all)
		return;
	for (const struct dirent *entry; (entry = readdir(all));)
		if (text_to_integer(entry->d_name, &pid) && process_read((pid_t)pid, &process))
			visit(context, &process);
	closedir(all);
}
