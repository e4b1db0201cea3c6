#include "base/orphans.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/proc_stat.h"
#include "base/text.h"

#define KILL_MS 250

static struct pids list_children(void)
{
	struct pids children = { 0 };
	char path[64];
	char *word = NULL;
	size_t size = 0;
	int64_t pid = 0;

	TEXT_FORMAT(path, "/proc/self/task/%d/children", (int)getpid());

	FILE *file = fopen(path, "re");

	if (!file)
		return children;
	while (getdelim(&word, &size, ' ', file) > 0)
		if (text_leading_integer(word, &pid) && pid > 1)
			*LIST_APPEND(&children) = (pid_t)pid;
	free(word);
	fclose(file);
	return children;
}

struct pids orphans_adopt(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return list_children();
}

/* Returns those that it has signalled. */
static struct pids kill_children(const struct pids *spared)
{
	struct pids children = list_children();

	LIST_EACH (pid, spared)
		LIST_REMOVE_IF(child, &children, *child == *pid);
	LIST_EACH (child, &children) {
		kill(*child, SIGKILL);
		waitpid(*child, NULL, WNOHANG);
	}
	return children;
}

struct pids orphans_end_within(struct pids *spared, int64_t ms)
{
	const struct deadline deadline = deadline_in(KILL_MS + ms);
	struct pids left = kill_children(spared);

	/* Each one that dies leaves its own children to us. */
	while (left.count && deadline_left(deadline)) {
		deadline_sleep_until(deadline_in(2));
		LIST_FREE(&left);
		left = kill_children(spared);
	}
	LIST_REMOVE_IF(pid, &left, process_start_time(*pid) < 0);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	LIST_FREE(spared);
	return left;
}

void orphans_end(struct pids *spared)
{
	struct pids left = orphans_end_within(spared, 0);

	LIST_FREE(&left);
}
