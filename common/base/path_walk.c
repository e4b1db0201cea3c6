#include "base/path_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define MOST_LINKS 40

struct walk {
	char done[PATH_MAX]; /* starts with "." */
	char todo[PATH_MAX];
	int links;
};

static void step_back(struct walk *walk)
{
	char *slash = strrchr(walk->done, '/');

	if (slash)
		*slash = '\0';
}

/* Replace the link at the end of `done` by its target, in front of `todo`. */
static bool follow_link(struct walk *walk, int root_fd)
{
	char target[PATH_MAX] = "";

	if (readlinkat(root_fd, walk->done, target, sizeof(target) - 1) < 0)
		return false;
	errno = ++walk->links > MOST_LINKS ? ELOOP : ENAMETOOLONG;
	if (walk->links > MOST_LINKS || !TEXT_APPEND(target, "/%s", walk->todo))
		return false;
	memcpy(walk->todo, target, sizeof(target));
	if (target[0] == '/')
		walk->done[1] = '\0';
	else
		step_back(walk);
	return true;
}

static void take_component(struct walk *walk, char name[PATH_MAX])
{
	const size_t length = strcspn(walk->todo, "/");
	const char *rest = walk->todo + length + (walk->todo[length] == '/');

	memcpy(name, walk->todo, length);
	name[length] = '\0';
	memmove(walk->todo, rest, strlen(rest) + 1);
}

int path_walk(int root_fd, const char *path, path_visitor *visit, void *context,
	      char resolved[PATH_MAX], struct error *err)
{
	struct walk walk = { .done = "." };

	errno = ENAMETOOLONG;
	if (!TEXT_FORMAT(walk.todo, "%s", path))
		return error_from_errno(err, "%s", path);
	while (walk.todo[0]) {
		char name[PATH_MAX];
		struct stat status;

		take_component(&walk, name);
		if (!name[0] || strcmp(name, ".") == 0)
			continue;
		if (strcmp(name, "..") == 0) {
			step_back(&walk);
			continue;
		}
		errno = ENAMETOOLONG;
		if (!TEXT_APPEND(walk.done, "/%s", name) ||
		    fstatat(root_fd, walk.done, &status, AT_SYMLINK_NOFOLLOW) < 0)
			return error_from_errno(err, "%s", path);
		if (visit && visit(context, walk.done + 1, &status, err) < 0)
			return -1;
		if (S_ISLNK(status.st_mode) && !follow_link(&walk, root_fd))
			return error_from_errno(err, "%s", path);
	}
	memcpy(resolved, walk.done, PATH_MAX);
	return 0;
}
