#include "knobs.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <unistd.h>

const char *knobs_folder(void)
{
	static char folder[PATH_MAX / 2];
	Dl_info library;

	if (!folder[0] && dladdr(folder, &library))
		snprintf(folder, sizeof(folder), "%.*s/nvml",
			 (int)(strrchr(library.dli_fname, '/') - library.dli_fname),
			 library.dli_fname);
	return folder;
}

void knobs_append(const char *name, const char *line)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", knobs_folder(), name);

	FILE *file = fopen(path, "ae");

	if (file) {
		fprintf(file, "%s\n", line);
		fclose(file);
	}
}

void knobs_record(const char *what)
{
	knobs_append("calls", what);
}

/* A tracer that holds a process at its exit keeps it alive through SIGKILL, as a wedged driver
 * does, and needs no help from the kernel. */
static void become_unkillable(const char *knob)
{
	const pid_t victim = getpid();

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (fork() != 0)
		return;
	setsid();
	for (int fd = 0; fd < 64; fd++)
		close(fd);
	if (ptrace(PTRACE_SEIZE, victim, NULL, PTRACE_O_TRACEEXIT) == 0)
		for (int tenths = 0; tenths < 1200 && access(knob, F_OK) == 0; tenths++)
			usleep(100000);
	_exit(0);
}

static unsigned int obey(const char *order, const char *path)
{
	if (strcmp(order, "crash") == 0) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		raise(SIGSEGV);
	}
	if (strncmp(order, "sleep ", 6) == 0)
		usleep((useconds_t)strtoul(order + 6, NULL, 10) * 1000);
	if (strcmp(order, "exit") == 0)
		_exit(0);
	if (strcmp(order, "stuck") == 0)
		become_unkillable(path);
	if (strcmp(order, "stuck") == 0 || strcmp(order, "hang") == 0)
		for (;;)
			pause();
	return strncmp(order, "error ", 6) == 0 ? (unsigned int)strtoul(order + 6, NULL, 10) : 0;
}

static void drop_first_line(FILE *rest, const char *path)
{
	char next[128];

	unlink(path);

	FILE *file = fgets(next, sizeof(next), rest) ? fopen(path, "we") : NULL;

	if (file) {
		fputs(next, file);
		fclose(file);
	}
}

unsigned int knob_text(const char *gpu, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	char line[128] = "";
	const char *order = line;

	snprintf(path, sizeof(path), "%s/%s/%s", knobs_folder(), gpu, name);

	FILE *file = fopen(path, "re");

	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file))
		line[strcspn(line, "\n")] = '\0';
	if (strncmp(line, "once ", 5) == 0) {
		order += 5;
		drop_first_line(file, path);
	}
	fclose(file);
	snprintf(text, size, "%s", order);
	return obey(order, path);
}

unsigned int knob_number(const char *gpu, const char *name, long long *value)
{
	char text[128] = "";
	const unsigned int result = knob_text(gpu, name, text, sizeof(text));

	if (!result && text[0])
		*value = strtoll(text, NULL, 10);
	return result;
}

static int is_address(const struct dirent *entry)
{
	return strchr(entry->d_name, ':') != NULL;
}

unsigned int knobs_list_gpus(struct gpu_name gpus[MOST_GPUS])
{
	struct dirent **entries = NULL;
	const int found = scandir(knobs_folder(), &entries, is_address, alphasort);
	unsigned int count = 0;

	for (int i = 0; i < found; i++) {
		if (count < MOST_GPUS)
			snprintf(gpus[count++].address, sizeof(gpus[0].address), "%.15s",
				 entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return count;
}
